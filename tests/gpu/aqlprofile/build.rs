//! Gives the library the name by which ROCr asks for it.

fn main() {
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libhsa-amd-aqlprofile64.so");
}
