// A tool library that prints the waves of every kernel of an unchanged application:
//   HSA_TOOLS_LIB=./libtool.so HSA_TOOLS_DISABLE_REGISTER=1 application
#include <stdio.h>
#include <stdlib.h>
#include <wavetally.h>

enum { MOST_GPUS = 64 };
static wt_interceptor *interceptor;
static wt_profile *profiles[MOST_GPUS];

static size_t attach(void *user, uint32_t gpu, const wt_device *device, const wt_profile **chosen) {
  (void)user;
  const char *metrics[] = {"waves"};
  wt_catalog *catalog = NULL;
  wt_error error;
  if (gpu >= MOST_GPUS) return 0;
  if (wt_catalog_create(device, &catalog, &error) ||
      wt_profile_create(catalog, metrics, 1, NULL, &profiles[gpu], &error))
    fprintf(stderr, "%s\n", error.message);
  wt_catalog_destroy(catalog);
  chosen[0] = profiles[gpu];
  return chosen[0] != NULL;
}

static void on_record(void *user, const wt_record *record) {
  if (record->kind == WT_KIND_FAILURE) fprintf(stderr, "%s\n", record->message);
  for (size_t i = 0; i < record->values.count; i++) {
    const wt_value *value = &record->values.items[i];
    fprintf(user, "%s: %s %g\n", record->dispatch->kernel_name, value->name, value->reals[0]);
  }
}

static void finish(void) { wt_interceptor_finish(interceptor, NULL); }

bool OnLoad(void *table) {
  wt_callbacks callbacks = {.size = sizeof callbacks, .user = stdout, .record = on_record};
  wt_error error;
  if (wt_interceptor_create(table, attach, &callbacks, &interceptor, &error))
    fprintf(stderr, "%s\n", error.message);
  else
    atexit(finish);
  return interceptor != NULL;
}

void OnUnload(void) {
  wt_interceptor_destroy(interceptor);
  interceptor = NULL;
  for (size_t gpu = 0; gpu < MOST_GPUS; gpu++) {
    wt_profile_destroy(profiles[gpu]);
    profiles[gpu] = NULL;
  }
}
