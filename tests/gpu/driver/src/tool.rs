//! Lets a test be the tool that ROCr loads: name this library in `HSA_TOOLS_LIB`.

use std::{ffi::c_void, sync::OnceLock};

type Load = extern "C" fn(*mut c_void);
type Unload = extern "C" fn();

static TOOL: OnceLock<(Load, Unload)> = OnceLock::new();

#[unsafe(no_mangle)]
extern "C" fn wavetally_test_set_tool(load: Load, unload: Unload) {
    TOOL.get_or_init(|| (load, unload));
}

#[unsafe(no_mangle)]
extern "C" fn OnLoad(table: *mut c_void) -> bool {
    TOOL.get().map(|(load, _)| load(table)).is_some()
}

#[unsafe(no_mangle)]
extern "C" fn OnUnload() {
    TOOL.get().inspect(|(_, unload)| unload());
}
