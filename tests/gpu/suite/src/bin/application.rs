//! Usage: `hsa-application [NAME=VALUE]...`, with the fields of `Settings`.

use wavetally_test_gpu::application::Settings;

fn main() {
    Settings::parse(std::env::args().skip(1)).run();
}
