// Prints the L2 hit rate of each buffer on standard input, where aqlprofile counted TCC_HIT and
// TCC_MISS on an MI300X.  cc decode.c $(pkg-config --cflags --libs wavetally)
#include <stdio.h>
#include <stdlib.h>
#include <wavetally.h>

int main(void) {
  const char *counters[] = {"TCC_HIT", "TCC_MISS"}, *metrics[] = {"l2_hit_rate"};
  wt_profile_options options = {.size = sizeof options, .counters = counters, .counter_count = 2};
  wt_pass_info pass = {.size = sizeof pass};
  wt_device *device = NULL;
  wt_catalog *catalog = NULL;
  wt_profile *profile = NULL;
  wt_evaluator *evaluator = NULL;
  wt_error error = {"out of memory"};

  bool failed = wt_device_create("mi300x", &device, &error) ||
                wt_catalog_create(device, &catalog, &error) ||
                wt_profile_create(catalog, metrics, 1, &options, &profile, &error) ||
                wt_profile_get_pass(profile, 0, &pass, &error) ||
                wt_evaluator_create(profile, &evaluator, &error);
  void *buffer = failed ? NULL : malloc(pass.buffer_bytes);
  failed = buffer == NULL;

  size_t bytes;
  while (!failed && (bytes = fread(buffer, 1, pass.buffer_bytes, stdin)) > 0) {
    wt_values values;
    failed = wt_evaluate(evaluator, 0, buffer, bytes, 0, &values, &error);
    for (size_t i = 0; !failed && i < values.count; i++)
      printf("%s %g\n", values.items[i].name, values.items[i].reals[0]);
  }

  if (failed) fprintf(stderr, "%s\n", error.message);
  free(buffer);
  wt_evaluator_destroy(evaluator);
  wt_profile_destroy(profile);
  wt_catalog_destroy(catalog);
  wt_device_destroy(device);
  return failed;
}
