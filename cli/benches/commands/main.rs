//! Every offline command on synthetic input that is tiny, usual and ten times that, each beside a
//! bare read of its input. An argument picks the commands that contain it.

mod inputs;
mod yardsticks;

use inputs::Inputs;
use wavetally_tests::command::peak_memory;
use wavetally_tests::timing::{beside_in_rounds, readable};
use wavetally_tests::wavetally;

/// Arguments, separated by spaces. Those that start with `@` are inputs.
const COMMANDS: &[&str] = &[
    "demo",
    "check @catalog.yaml",
    "check @chain.yaml",
    "list --device mi300x --catalog @catalog.yaml",
    "list --device mi300x --catalog @chain.yaml --format json",
    "explain --device mi300x --catalog @catalog.yaml M1",
    "plan --device mi300x --catalog @catalog.yaml --all",
    "plan --device mi300x --catalog @chain.yaml --all",
    "plan --device mi300x --catalog @catalog.yaml --from @request.txt",
    "decode --raw @raw.bin --device mi300x -c TCC_HIT -c TCC_MISS --format csv",
    "decode --raw @raw.bin --device mi300x -c TCC_HIT -c TCC_MISS -m TCC_HIT/TCC_MISS",
    "decode @summary.dump --format json",
    "decode @passes.dump --format csv",
    "decode @stream.dump --stream --format csv",
    "decode @trace.dump --export . --force",
    "report @summary.dump",
    "report @summary.dump --by xcc",
    "report @summary.dump -o out.html",
    "report @passes.dump",
    "report @samples.dump",
    "report @pc_sampling.csv --format csv",
    "report @results.json",
    "report @results.db",
    "report @results.db -m l2_hit_rate --by channel --format csv",
    "report @wide.csv",
    "report @counter_collection.csv",
    "report @counter_collection.csv.gz",
    "report @counter_collection.csv -o out.html",
    "report @counter_collection.csv --by dispatch",
    "report @counter_collection.csv --by dispatch --format csv",
    "compare @counter_collection.csv @counter_collection.csv",
    "convert @counter_collection.csv -o out.parquet",
    "convert @counter_collection.csv -m l2_hit_rate -m waves -o out.parquet",
    "convert @results.db -o out.parquet",
];

/// Prints the time, its ratio to the yardstick, and the memory.
fn time(arguments: &str, inputs: &Inputs) {
    let (mut command, mut files) = (wavetally![], Vec::new());
    for word in arguments.split(' ') {
        match word.strip_prefix('@') {
            Some(name) => command.arg(&*files.push_mut(inputs.file(name))),
            None => command.arg(word),
        };
    }
    let output = command.current_dir(inputs.folder()).output().unwrap();
    let lines = output.stdout.iter().filter(|&&byte| byte == b'\n').count();
    let (kib, saved) = (peak_memory(&mut command), inputs.take_outputs());
    let (ours, yardstick) = beside_in_rounds(
        3,
        || assert!(command.status().unwrap().success()),
        || {
            yardsticks::start_read_and_write(
                &files,
                lines,
                &saved,
                &inputs.folder().join("out.bare"),
            )
        },
    );
    inputs.take_outputs();
    print!("{:>12} {:>6.1} x {:>4} MiB", readable(ours), ours / yardstick, kib / 1024);
}

fn main() {
    let only = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    println!("Commands at 3, 10,000 and 100,000 dispatches, beside a bare start, read and write");
    let sizes = [3, 10_000, 100_000].map(Inputs::new);
    for arguments in COMMANDS.iter().filter(|arguments| arguments.contains(&only)) {
        println!("{}", arguments.replace('@', ""));
        sizes.iter().for_each(|inputs| time(arguments, inputs));
        println!();
    }
}
