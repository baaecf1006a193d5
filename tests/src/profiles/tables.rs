//! CSV files.

use super::{count, create, kernel_name, kernel_of, times};
use std::{fs, io::Write, path::Path};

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
    let mut file = create(path);
    writeln!(file, "{HEADER}").unwrap();
    for id in 0..rows / counters.len() {
        let (kernel, [start, end]) = (kernel_of(id), times(id));
        let name = kernel_name(kernel);
        for (position, counter) in counters.iter().enumerate() {
            writeln!(
                file,
                "{id},{id},\"Agent 2\",1,320699,320699,1048576,{kernel},\"{name}\",256,0,0,8,0,32,\
                 \"{counter}\",{}.000000,{start},{end}",
                count(id, position),
            )
            .unwrap();
        }
    }
    file.flush().unwrap();
}

/// Writes a table of rocprof v1, which does not say what GPU it is from.
pub fn write_wide(path: &Path, dispatches: usize) {
    let (mut file, counters) = (create(path), COUNTERS.join(","));
    writeln!(file, "Index,KernelName,gpu-id,grd,wgr,obj,{counters},BeginNs,EndNs").unwrap();
    for id in 0..dispatches {
        let (name, [start, end]) = (kernel_name(kernel_of(id)), times(id));
        write!(file, "{id},\"{name}\",2,1048576,256,0x7f").unwrap();
        (0..COUNTERS.len()).for_each(|at| write!(file, ",{}", count(id, at)).unwrap());
        writeln!(file, ",{start},{end}").unwrap();
    }
    file.flush().unwrap();
}

/// Writes rocprofv3's host trap samples, a hundred for each dispatch, with their kernel trace.
pub fn write_samples(path: &Path, dispatches: usize) {
    let (mut file, mut trace) = (create(path), create(&path.with_file_name("kernel_trace.csv")));
    writeln!(file, "Sample_Timestamp,Exec_Mask,Dispatch_Id,Instruction,Instruction_Comment")
        .unwrap();
    writeln!(trace, "Dispatch_Id,Kernel_Name").unwrap();
    for id in 0..dispatches {
        writeln!(trace, "{id},\"{}\"", kernel_name(kernel_of(id))).unwrap();
        for sample in 0..100 {
            let (time, line) = (times(id)[0] + sample, count(id, sample) % 400);
            let place = format!("\"v_add_f32 v{line}, v1, v2\",\"/src/kernels.hip:{line}\"");
            writeln!(file, "{time},{},{id},{place}", u64::MAX).unwrap();
        }
    }
    file.flush().and(trace.flush()).unwrap();
}
