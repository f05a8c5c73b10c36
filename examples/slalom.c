/* Send a slalom to a Hexacue service from C. It needs only libzmq (Debian: libzmq3-dev).
 *
 *     cc examples/slalom.c -o slalom -lzmq -lm
 *     hexacue serve --engage &
 *     ./slalom [tcp://127.0.0.1:5560] [SECONDS]
 */
#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <zmq.h>

/* The little of msgpack that a sample needs. Each function returns where to write next. */
static uint8_t *put_key(uint8_t *out, const char *key) {
    size_t length = strlen(key); /* under 32 */
    *out++ = (uint8_t)(0xa0 | length);
    memcpy(out, key, length);
    return out + length;
}

static uint8_t *put_number(uint8_t *out, double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    *out++ = 0xcb;
    for (int shift = 56; shift >= 0; shift -= 8) *out++ = (uint8_t)(bits >> shift);
    return out;
}

static uint8_t *put_three(uint8_t *out, const double numbers[3]) {
    *out++ = 0x93;
    for (int i = 0; i < 3; i++) out = put_number(out, numbers[i]);
    return out;
}

/* t in s; specific force in m/s2, gravity included; rate in rad/s; x forward, y left, z up. Never waits. */
static int send_sample(void *socket, double t, const double force[3], const double rate[3]) {
    uint8_t frame[128], *out = frame;
    *out++ = 0x83; /* a map of three keys */
    out = put_number(put_key(out, "t"), t);
    out = put_three(put_key(out, "force"), force);
    out = put_three(put_key(out, "rate"), rate);
    return zmq_send(socket, frame, (size_t)(out - frame), ZMQ_DONTWAIT);
}

int main(int argc, char **argv) {
    const char *endpoint = argc > 1 ? argv[1] : "tcp://127.0.0.1:5560";
    const double seconds = argc > 2 ? atof(argv[2]) : 20, speed = 15;

    void *context = zmq_ctx_new(), *socket = zmq_socket(context, ZMQ_PUB);
    int immediate = 1, linger = 500; /* queue nothing during an outage, and never hang at the end */
    zmq_setsockopt(socket, ZMQ_IMMEDIATE, &immediate, sizeof immediate);
    zmq_setsockopt(socket, ZMQ_LINGER, &linger, sizeof linger);
    int failed = zmq_connect(socket, endpoint) < 0;

    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    for (long step = 0; !failed && step < 100 * seconds; step++) {
        double t = step / 100.0, leftward = 2 * sin(1.5 * t);
        double force[3] = {0, leftward, 9.80665}, rate[3] = {0, 0, leftward / speed};
        failed = send_sample(socket, t, force, rate) < 0;

        due.tv_nsec += 10000000;
        due.tv_sec += due.tv_nsec / 1000000000;
        due.tv_nsec %= 1000000000;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
    }

    if (failed) fprintf(stderr, "cannot send to %s: %s\n", endpoint, zmq_strerror(zmq_errno()));
    zmq_close(socket);
    zmq_ctx_term(context);
    return failed;
}
