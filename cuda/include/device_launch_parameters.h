// cuda_runtime.h has all that this header declares in the toolkit.
#include "cuda_runtime.h"
