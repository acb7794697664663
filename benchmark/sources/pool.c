// A command-line program with a pool of threads: each line of the file is a job for one of them.

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "process.h"

enum { WORKERS = 4 };

struct job {
  struct job *next;
  char *line;
  size_t bytes;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_news = PTHREAD_COND_INITIALIZER;
static struct job *jobs, **jobs_end = &jobs;
static bool is_closed;
static long total;

// Returns NULL once there will be no more.
static struct job *take_job(void) {
  pthread_mutex_lock(&lock);
  while (!jobs && !is_closed) pthread_cond_wait(&has_news, &lock);
  struct job *job = jobs;
  if (job && !(jobs = job->next)) jobs_end = &jobs;
  pthread_mutex_unlock(&lock);
  return job;
}

static void *work(void *unused) {
  for (struct job *job; (job = take_job()); free(job)) {
    long result = process((unsigned char *)job->line, job->bytes);
    free(job->line);
    pthread_mutex_lock(&lock);
    total += result;
    pthread_mutex_unlock(&lock);
  }
  return unused;
}

// NULL closes the queue.
static void post(struct job *job) {
  pthread_mutex_lock(&lock);
  *jobs_end = job;
  if (job) jobs_end = &job->next;
  is_closed = !job;
  (job ? pthread_cond_signal : pthread_cond_broadcast)(&has_news);
  pthread_mutex_unlock(&lock);
}

static struct job *read_job(FILE *file) {
  char *line = NULL;
  size_t capacity = 0;
  ssize_t bytes = getline(&line, &capacity, file);
  struct job *job = bytes < 0 ? NULL : malloc(sizeof *job);
  if (job) *job = (struct job){NULL, line, bytes};
  if (!job) free(line);
  return job;
}

int main(int argc, char **argv) {
  pthread_t workers[WORKERS];
  for (int i = 0; i < WORKERS; i++)
    if (pthread_create(&workers[i], NULL, work, NULL) != 0) return 2;
  FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (!file) return 2;
  for (struct job *job; (job = read_job(file));) post(job);
  post(NULL);
  fclose(file);
  for (int i = 0; i < WORKERS; i++) pthread_join(workers[i], NULL);
  printf("%ld\n", total);
  return 0;
}
