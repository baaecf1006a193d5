//! ROCr closes its tools when it shuts down, while our exit handler must stay.

fn main() {
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
}
