// Moves the wall clock of the process that preloads it by DAYS_AHEAD days.
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *time) {
  int status = syscall(SYS_clock_gettime, clock, time);
  if (status == 0 && clock == CLOCK_REALTIME) {
    time->tv_sec += atol(getenv("DAYS_AHEAD")) * 86400;
  }
  return status;
}
