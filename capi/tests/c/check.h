// What the C tests share. All counts are synthetic.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wavetally.h>

static wt_error error;

#define CHECK(condition)                                                               \
  do {                                                                                 \
    if (!(condition)) {                                                                \
      printf("%s:%d: %s\nlast error: %s\n", __FILE__, __LINE__, #condition, error.message); \
      exit(1);                                                                         \
    }                                                                                  \
  } while (0)
#define OK(function, ...) CHECK(function(__VA_ARGS__, &error) == WT_OK)
#define FAILS(status, words, function, ...) \
  CHECK(function(__VA_ARGS__, &error) == status && strstr(error.message, words))
#define SAME(left, right) CHECK(strcmp(left, right) == 0)
#define SIZED(type, name) type name = {.size = sizeof(type)}
#define LENGTH(array) (sizeof(array) / sizeof *(array))

static inline wt_catalog *catalog_of(const char *name) {
  wt_device *device;
  wt_catalog *catalog;
  OK(wt_device_create, name, &device);
  OK(wt_catalog_create, device, &catalog);
  wt_device_destroy(device);
  return catalog;
}

static inline wt_profile *profile_of(const char *device, const char *metric,
                                     const wt_profile_options *options) {
  wt_catalog *catalog = catalog_of(device);
  wt_profile *profile;
  OK(wt_profile_create, catalog, &metric, 1, options, &profile);
  wt_catalog_destroy(catalog);
  return profile;
}
