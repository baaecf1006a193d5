// A profiler that owns its HSA queue, and writes wavetally's packets around its own dispatches.
// Usage: own_queue CODE_OBJECT KERNEL, for a kernel that takes no arguments.
#include <fcntl.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <wavetally.h>

#include <cstring>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>

namespace {

void check(hsa_status_t status) {
  if (status == HSA_STATUS_SUCCESS || status == HSA_STATUS_INFO_BREAK) return;
  throw std::runtime_error("HSA status " + std::to_string(status));
}

// Calls a function of wavetally, and turns its failure into an exception.
template <class Function, class... Arguments>
void call(Function function, Arguments... arguments) {
  wt_error error;
  if (function(arguments..., &error) != WT_OK) throw std::runtime_error(error.message);
}

// The same, for one that makes a handle.
template <class Handle, class Function, class... Arguments>
auto make(void (*destroy)(Handle *), Function function, Arguments... arguments) {
  Handle *handle = nullptr;
  call(function, arguments..., &handle);
  return std::unique_ptr<Handle, void (*)(Handle *)>(handle, destroy);
}

template <class Struct>
Struct sized() {
  Struct value{};
  value.size = sizeof value;
  return value;
}

hsa_agent_t first_gpu() {
  auto visit = [](hsa_agent_t agent, void *found) {
    hsa_device_type_t type{};
    hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);
    if (type != HSA_DEVICE_TYPE_GPU) return HSA_STATUS_SUCCESS;
    *static_cast<hsa_agent_t *>(found) = agent;
    return HSA_STATUS_INFO_BREAK;
  };
  hsa_agent_t gpu{};
  check(hsa_iterate_agents(visit, &gpu));
  return gpu;
}

uint64_t load_kernel(hsa_agent_t gpu, const char *path, const std::string &name) {
  hsa_code_object_reader_t reader;
  hsa_executable_t executable;
  hsa_executable_symbol_t symbol;
  uint64_t object = 0;
  check(hsa_code_object_reader_create_from_file(open(path, O_RDONLY), &reader));
  check(hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT,
                                  nullptr, &executable));
  check(hsa_executable_load_agent_code_object(executable, gpu, reader, nullptr, nullptr));
  check(hsa_executable_freeze(executable, nullptr));
  check(hsa_executable_get_symbol_by_name(executable, (name + ".kd").c_str(), &gpu, &symbol));
  check(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &object));
  return object;
}

// Holds one dispatch and its packets at a time, so it is never full and they run alone.
class Queue {
 public:
  explicit Queue(hsa_agent_t agent) : gpu(agent) {
    check(hsa_queue_create(gpu, 64, HSA_QUEUE_TYPE_SINGLE, nullptr, nullptr, 0, 0, &queue));
    check(hsa_amd_profiling_set_profiler_enabled(queue, 1));
    check(hsa_signal_create(1, 0, nullptr, &ran));
    check(hsa_signal_create(1, 0, nullptr, &counted));
  }
  Queue(const Queue &) = delete;
  Queue &operator=(const Queue &) = delete;
  ~Queue() {
    hsa_queue_destroy(queue);
    hsa_signal_destroy(ran);
    hsa_signal_destroy(counted);
  }

  // Returns the kernel's times, in ticks of the system clock.
  hsa_amd_profiling_dispatch_time_t run(const wt_dispatch &dispatch, const wt_launch &launch) {
    hsa_kernel_dispatch_packet_t kernel{};
    kernel.header = header(HSA_PACKET_TYPE_KERNEL_DISPATCH);
    kernel.setup = 1;
    kernel.workgroup_size_x = static_cast<uint16_t>(dispatch.workgroup[0]);
    kernel.grid_size_x = dispatch.grid[0];
    kernel.workgroup_size_y = kernel.workgroup_size_z = 1;
    kernel.grid_size_y = kernel.grid_size_z = 1;
    kernel.kernel_object = dispatch.kernel_id;
    kernel.completion_signal = ran;
    // The fence makes the counts visible to the host.
    hsa_barrier_and_packet_t last{};
    last.header = header(HSA_PACKET_TYPE_BARRIER_AND);
    last.completion_signal = counted;

    hsa_signal_store_relaxed(ran, 1);
    hsa_signal_store_relaxed(counted, 1);
    for (size_t i = 0; i < launch.before_count; i++) write(&launch.before[i]);
    write(&kernel);
    for (size_t i = 0; i < launch.after_count; i++) write(&launch.after[i]);
    write(&last);
    while (hsa_signal_wait_scacquire(counted, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX,
                                     HSA_WAIT_STATE_BLOCKED) != 0) {
    }
    hsa_amd_profiling_dispatch_time_t times{};
    check(hsa_amd_profiling_get_dispatch_time(gpu, ran, &times));
    return times;
  }

 private:
  static uint16_t header(hsa_packet_type_t type) {
    return static_cast<uint16_t>(type | 1 << HSA_PACKET_HEADER_BARRIER |
                                 HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                                 HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE);
  }

  void write(const void *packet) {
    uint32_t words[16];
    std::memcpy(words, packet, sizeof words);
    uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
    uint32_t *slot = static_cast<uint32_t *>(queue->base_address) + index % queue->size * 16;
    std::memcpy(slot + 1, words + 1, sizeof words - sizeof *words);
    __atomic_store_n(slot, words[0], __ATOMIC_RELEASE);
    hsa_signal_store_screlease(queue->doorbell_signal, static_cast<hsa_signal_value_t>(index));
  }

  hsa_agent_t gpu;
  hsa_queue_t *queue = nullptr;
  hsa_signal_t ran{}, counted{};
};

void on_record(void *, const wt_record *record) noexcept {
  if (record->kind == WT_KIND_FAILURE) std::cerr << record->message << '\n';
  for (size_t i = 0; i < record->values.count; i++) {
    const wt_value &value = record->values.items[i];
    std::cout << record->dispatch->kernel_name << ": " << value.name << ' ' << *value.reals << '\n';
  }
}

void profile_kernel(const char *path, const char *name) {
  hsa_agent_t gpu = first_gpu();
  uint64_t ticks_per_second = 0;
  check(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &ticks_per_second));
  auto ns = [&](uint64_t ticks) { return static_cast<uint64_t>(1e9L * ticks / ticks_per_second); };

  auto callbacks = sized<wt_callbacks>();
  callbacks.record = on_record;
  const char *metrics[] = {"waves"};
  auto collector = make(wt_collector_destroy, wt_collector_open_agent, gpu.handle, &callbacks);
  auto device = make(wt_device_destroy, wt_collector_get_device, collector.get());
  auto catalog = make(wt_catalog_destroy, wt_catalog_create, device.get());
  auto profile = make(wt_profile_destroy, wt_profile_create, catalog.get(), metrics, 1U, nullptr);
  uint32_t id = 0;
  call(wt_collector_add_profile, collector.get(), profile.get(), &id);

  Queue queue(gpu);
  auto dispatch = sized<wt_dispatch>();
  dispatch.kernel_id = load_kernel(gpu, path, name);
  dispatch.kernel_name = name;
  dispatch.workgroup[0] = 256;
  for (uint32_t items : {1024U, 65536U}) {
    dispatch.id++;
    dispatch.grid[0] = items;
    auto launch = sized<wt_launch>();
    call(wt_collector_begin, collector.get(), &dispatch, &launch);
    auto times = queue.run(dispatch, launch);
    call(wt_collector_complete, collector.get(), launch.ticket, ns(times.start), ns(times.end));
  }
}

}  // namespace

int main(int argc, char **argv) try {
  if (argc != 3) throw std::runtime_error("usage: own_queue CODE_OBJECT KERNEL");
  check(hsa_init());
  profile_kernel(argv[1], argv[2]);
  check(hsa_shut_down());
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  return 1;
}
