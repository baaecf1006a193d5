//! Names the shared library for the dynamic loader.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // ROCr may still call into an interceptor after its host has closed the library.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libwavetally.so.0,-z,nodelete");
}
