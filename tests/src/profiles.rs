//! A synthetic rocprofv3 profile of any size.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

const KERNELS: usize = 50;

const HEADER: &str = "Correlation_Id,Dispatch_Id,Agent_Id,Queue_Id,Process_Id,Thread_Id,Grid_Size,\
    Kernel_Id,Kernel_Name,Workgroup_Size,LDS_Block_Size,Scratch_Size,VGPR_Count,Accum_VGPR_Count,\
    SGPR_Count,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp";
const AGENTS: &str = "Logical_Node_Id,Num_Xcc,Cu_Count,Num_Shader_Banks,Device_Id,Name\n\
                      2,8,304,32,29857,gfx942\n";
pub const COUNTERS: [&str; 10] = [
    "SQ_WAVES",
    "GRBM_GUI_ACTIVE",
    "TCC_HIT_sum",
    "TCC_MISS_sum",
    "SQ_WAVE_CYCLES",
    "SQ_WAIT_ANY",
    "SQ_BUSY_CU_CYCLES",
    "SQ_ACTIVE_INST_VALU",
    "TCC_REQ_sum",
    "TA_TA_BUSY_sum",
];

/// Writes `rows` rows of these counters, and an MI300X's `agent_info.csv` beside them.
pub fn write_profile(path: &Path, rows: usize, counters: &[&str]) {
    fs::write(path.with_file_name("agent_info.csv"), AGENTS).unwrap();
    let mut file = BufWriter::new(File::create(path).unwrap());
    writeln!(file, "{HEADER}").unwrap();
    for id in 0..rows / counters.len() {
        let (kernel, start) = (id * 7 % KERNELS, 93_313_860_556_311 + id * 50_000);
        for (position, counter) in counters.iter().enumerate() {
            writeln!(
                file,
                "{id},{id},\"Agent 2\",1,320699,320699,1048576,{kernel},\"void kernel_{kernel}\
                 <float>(float*, float const*, int)\",256,0,0,8,0,32,\"{counter}\",{}.000000,{start},{}",
                16_384 + (id * 31 + position * 977) % 100_000,
                start + 20_000 + id % 999,
            )
            .unwrap();
        }
    }
    file.flush().unwrap();
}
