// The programs here check their own results. Their first argument names the part to run.
#pragma once
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// `_exit`, since a check can fail while the program is exiting.
#define CHECK(claim) ((claim) ? (void)0 : (fprintf(stderr, "line %d: not so: %s\n", __LINE__, #claim), _exit(1)))
#define OK(call) CHECK((call) == 0)
#define PART(name) if (strcmp(arguments[1], #name) == 0) return name(arguments + 2), 0;
