// Each argument is a question, and the program prints the answers in order.
#include "check.h"
#include <dlfcn.h>

// Built for gfx1100, gfx1101 and gfx1151; and for gfx1102, gfx1151 and gfx1100. A library's is built for gfx1102.
extern "C" int first(), second();
extern "C" int hipGetDeviceProperties(void *, int), hipGetDevicePropertiesR0600(void *, int);

// By the offsets in ROCm 5's `hipDeviceProp_t`, and in ROCm 6's.
static void describe() {
  int five[198], six[368];
  OK(hipGetDeviceProperties(five, 0) | hipGetDevicePropertiesR0600(six, 0));
  const char *name = (const char *)&five[99];
  CHECK(strcmp(name, (const char *)&six[290]) == 0 && five[82] == six[90] && five[83] == six[91]);
  printf("%s %d %d.%d\n", name, five[98], five[82], five[83]);
}

int main(int, char **arguments) {
  while (const char *question = *++arguments) {
    if (strcmp(question, "device") == 0) describe();
    else if (strcmp(question, "own") == 0) printf("%d %d\n", first(), second());
    else printf("%d\n", ((int (*)())dlsym(dlopen(question, RTLD_NOW), "loaded"))());
  }
}
