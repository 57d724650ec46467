// Tries one thing that a shell cannot, on the test's own files and listeners. Exits 0 if it worked.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <unistd.h>

static char path[4096];

static void *swap_path(void *arguments) {
  for (unsigned turn = 0;; turn++) strcpy(path, ((char **)arguments)[turn % 2]);
}

int main(int count, char **arguments) {
  if (count < 3) return 2;
  const char *what = arguments[1], *target = arguments[2];
  struct sockaddr_in port = {AF_INET, htons(atoi(target)), {htonl(INADDR_LOOPBACK)}, {0}};
  struct sockaddr_un local = {.sun_family = AF_UNIX};
  strncpy(local.sun_path, target, sizeof local.sun_path - 1);
  int pair[2];
  if (!strcmp(what, "tcp"))
    return connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&port, sizeof port) != 0;
  if (!strcmp(what, "udp"))
    return sendto(socket(AF_INET, SOCK_DGRAM, 0), "x", 1, 0, (void *)&port, sizeof port) != 1;
  if (!strcmp(what, "unix"))
    return connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&local, sizeof local) != 0;
  if (!strcmp(what, "abstract")) {
    memmove(local.sun_path + 1, local.sun_path, strlen(target));
    local.sun_path[0] = 0;
    return connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&local, 3 + strlen(target)) != 0;
  }
  if (!strcmp(what, "semaphore")) {
    sem_t *made = sem_open(target, O_CREAT | O_EXCL, 0600, 0), *found = sem_open(target, 0);
    return !made || !found || sem_post(made) || sem_trywait(found) || sem_unlink(target);
  }
  if (!strcmp(what, "pair"))
    return socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) ||
           sendto(pair[0], "x", 1, 0, (void *)&local, sizeof local) != 1;
  if (!strcmp(what, "truncate")) return truncate(target, 0) != 0;
  if (!strcmp(what, "empty")) return open(target, O_RDONLY | O_TRUNC) < 0;
  if (!strcmp(what, "xattr")) return setxattr(target, "user.a", "b", 1, 0) != 0;
  if (!strcmp(what, "openat2")) {
    unsigned long long how[3] = {O_WRONLY};
    return write(syscall(SYS_openat2, AT_FDCWD, target, how, sizeof how), "x", 1) != 1;
  }
  // Writes to a path that another thread keeps changing from one argument to the next.
  pthread_t thread;
  pthread_create(&thread, NULL, swap_path, arguments + 2);
  for (int turn = 0; turn < 3000; turn++) {
    int file = open(path, O_WRONLY | O_APPEND);
    if (write(file, "x", 1) == 1) close(file);
  }
  return 0;
}
