/* With LD_PRELOAD, this tells power.py of each call that flushes, renames or deletes, and waits
   for its leave. The flushing is left to power.py. Without POWER_SOCKET, it changes nothing. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

/* Returns a connection, or -1 if nobody listens. Other processes wait until it is closed. */
static int announce(const char *call, int fd) {
    const char *path = getenv("POWER_SOCKET");
    if (!path) return -1;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    strncpy(address.sun_path, path, sizeof address.sun_path - 1);
    char text[64];
    int length = snprintf(text, sizeof text, "%s /proc/%d/fd/%d", call, getpid(), fd);
    int peer = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), result;
    do result = connect(peer, (struct sockaddr *)&address, sizeof address);
    while (result < 0 && errno == EINTR);
    if (result < 0) {
        close(peer);
        return -1;
    }
    send(peer, text, length, MSG_NOSIGNAL);
    while (recv(peer, text, 1, 0) < 0 && errno == EINTR) {}
    return peer;
}

/* Not by closing alone: a thread may have forked meanwhile, and its child has the socket too. */
static int finish(int peer, int result) {
    int error = errno;
    if (peer >= 0) {
        shutdown(peer, SHUT_RDWR);
        close(peer);
    }
    errno = error;
    return result;
}

#define FLUSH(name)                                             \
    int name(int fd) {                                          \
        int peer = announce(#name, fd);                         \
        return peer < 0 ? REAL(name)(fd) : finish(peer, 0);     \
    }

#define STEP(name, parameters, arguments)                       \
    int name parameters {                                       \
        int peer = announce(#name, -1);                         \
        return finish(peer, REAL(name) arguments);              \
    }

FLUSH(fsync)
FLUSH(fdatasync)
FLUSH(syncfs)
STEP(rename, (const char *from, const char *to), (from, to))
STEP(link, (const char *from, const char *to), (from, to))
STEP(unlink, (const char *path), (path))
