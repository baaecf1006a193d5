//! The default report over ten million rocprofv3 rows, beside a bare read with the csv crate.
//! The counts are synthetic.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Stdio;
use wavetally_tests::{timing, wavetally};

const ROWS: usize = 10_000_000;
const KERNELS: usize = 50;
const ROUNDS: usize = 3;

const HEADER: &str = "Correlation_Id,Dispatch_Id,Agent_Id,Queue_Id,Process_Id,Thread_Id,Grid_Size,\
    Kernel_Id,Kernel_Name,Workgroup_Size,LDS_Block_Size,Scratch_Size,VGPR_Count,Accum_VGPR_Count,\
    SGPR_Count,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp";
const AGENTS: &str = "Logical_Node_Id,Num_Xcc,Cu_Count,Num_Shader_Banks,Device_Id,Name\n\
                      2,8,304,32,29857,gfx942\n";
const COUNTERS: [&str; 10] = [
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

fn write_profile(path: &Path, rows: usize, counters: &[&str]) {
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

fn bare_read(path: &Path) {
    let (mut reader, mut row) = (csv::Reader::from_path(path).unwrap(), csv::ByteRecord::new());
    while reader.read_byte_record(&mut row).unwrap() {
        std::hint::black_box(&row);
    }
}

/// Runs the report, and returns the most memory that it was seen to hold, in KiB.
fn report(path: &Path) -> u64 {
    let mut command = wavetally!("report", path);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let mut most = 0;
    while child.try_wait().unwrap().is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        most =
            line.and_then(|line| line.trim_end_matches("kB").trim().parse().ok()).unwrap_or(most);
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    assert!(child.wait().unwrap().success());
    most
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("counter_collection.csv");
    fs::write(folder.path().join("agent_info.csv"), AGENTS).unwrap();
    for (rows, counters) in [(ROWS / 10, 10), (ROWS, 10), (ROWS, 4), (ROWS, 1)] {
        write_profile(&path, rows, &COUNTERS[..counters]);
        let mut kib = 0;
        let times = timing::beside_in_rounds(ROUNDS, || kib = report(&path), || bare_read(&path));
        let name = format!("{rows} rows, {counters} a dispatch, {} MiB held", kib / 1024);
        timing::report(&name, times, Some(2.0));
    }
}
