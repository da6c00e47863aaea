/* Queues three jobs and logs each step to stderr with the time of day. */
// expect: clean
#include <stdarg.h>
#include <stdio.h>
#include <sys/time.h>
#include <time.h>

static void log_info(const char *format, ...) {
    struct timeval tv;
    struct tm parts;
    va_list args;
    gettimeofday(&tv, NULL);
    gmtime_r(&tv.tv_sec, &parts);
    fprintf(stderr, "[%02d:%02d:%02d.%06ld] ", parts.tm_hour, parts.tm_min, parts.tm_sec, (long)tv.tv_usec);
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
    fputc('\n', stderr);
}

__global__ void run_job(int *answers, int job, long long cycles) {
    long long from = clock64();
    while (clock64() - from < cycles) {}
    answers[job] = job * job + 40;
}

int main(void) {
    int answers[3], *d_answers;
    log_info("starting");
    cudaMalloc((void **)&d_answers, sizeof answers);
    log_info("device ready");
    for (int job = 0; job < 3; job++) {
        log_info("queueing job %d", job);
        run_job<<<1, 1>>>(d_answers, job, 9000000);
        log_info("job %d is in the queue", job);
    }
    log_info("collecting answers");
    cudaMemcpy(answers, d_answers, sizeof answers, cudaMemcpyDeviceToHost);
    log_info("shutting down");
    printf("result: %d %d %d\n", answers[0], answers[1], answers[2]);
    cudaFree(d_answers);
    return 0;
}
