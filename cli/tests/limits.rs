//! Input past a limit is refused, and large input below one is handled, under caps on memory and
//! processor time.

use flate2::{Compression, write::GzEncoder};
use std::io::Write;
use std::process::Command;
use tempfile::TempDir;
use wavetally_tests::command::{failure, stdout};
use wavetally_tests::profiles::write_rocpd;
use wavetally_tests::workloads::catalog_file;

const CAPS: &str = "ulimit -v 1048576; ulimit -t 20; exec \"$0\" \"$@\"";

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("raw.bin", [1u64.to_le_bytes(); 9].as_flattened());
        folder
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.0.path().join(name), content).unwrap();
        self
    }

    /// `arguments` are separated by spaces.
    fn run(&self, arguments: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", CAPS, env!("CARGO_BIN_EXE_wavetally")]).args(arguments.split(' '));
        // glibc reserves address space for each thread, which the cap would count.
        command
            .env("MALLOC_ARENA_MAX", "1")
            .env("RAYON_NUM_THREADS", "2")
            .current_dir(self.0.path());
        command
    }

    #[track_caller]
    fn refuses(&self, arguments: &str, cause: &str) {
        let output = self.run(arguments).output().unwrap();
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(
            output.status.code() == Some(1) && said.contains(cause),
            "{}: {said:.600}",
            output.status
        );
        assert!(said.len() < 4000, "the refusal has {} bytes", said.len());
    }
}

const DECODE: &str = "decode --raw raw.bin --device mi210 -c SQ_WAVES --format csv";

/// A gzip file that holds `head`, then `body` until it has `mebibytes`.
fn inflating(head: &str, body: &str, mebibytes: usize) -> Vec<u8> {
    let member = |text: &str| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    [member(head), member(&body.repeat((1 << 20) / body.len())).repeat(mebibytes)].concat()
}

#[test]
fn expressions() {
    let folder = Folder::new();
    folder.refuses(&format!("{DECODE} -m {}1", "1+".repeat(40_000)), "longer than 65536 bytes");
    folder.refuses(&format!("{DECODE} -m {}1", "(".repeat(30_000)), "nested more than 100 deep");
    let sum = stdout(
        &mut folder.run(&format!("{DECODE} --define M={}0 -m M", "SQ_WAVES_sum+".repeat(5000))),
    );
    assert!(sum.ends_with("0,M,,40000\n"));
}

#[test]
fn a_chain_that_doubles_does_not_blow_up() {
    let link = |i| (format!("M{i}"), format!("expression: (M{0}+M{0})/2", i - 1));
    let chain = (1..=3000).map(link).chain([("M0".into(), "expression: SQ_WAVES_sum".into())]);
    let folder = Folder::new();
    folder.write("chain.yaml", catalog_file("gfx90a", chain));
    assert!(
        stdout(&mut folder.run(&format!("{DECODE} --catalog chain.yaml -m M3000")))
            .ends_with(",8\n")
    );
    assert!(
        stdout(&mut folder.run("explain --device mi210 --catalog chain.yaml M3000"))
            .contains("too long")
    );
    assert!(
        stdout(&mut folder.run("plan --device mi210 --catalog chain.yaml --all"))
            .starts_with("1 pass")
    );
    stdout(&mut folder.run("check chain.yaml --device mi210"));
}

#[test]
fn long_chains_and_many_slips_take_linear_time() {
    let folder = Folder::new();
    let write = |name, expression: fn(usize) -> String| {
        let link = |i| (format!("M{i}"), format!("expression: {}", expression(i)));
        let last = ("M20000".into(), "expression: SQ_WAVES_sum".into());
        folder.write(name, catalog_file("gfx90a", (0..20_000).map(link).chain([last])));
    };
    write("chain.yaml", |i| format!("M{} + TCC_HIT_sum", i + 1));
    stdout(&mut folder.run("plan --device mi210 --catalog chain.yaml --all"));
    write("slips.yaml", |i| format!("N{i}"));
    stdout(&mut folder.run("list --device mi210 --catalog slips.yaml --format csv"));
    write("cycle.yaml", |i| format!("M{}", (i + 1) % 20_000));
    folder.refuses("explain --device mi210 --catalog cycle.yaml M0", "(19960 more) -> M0");

    let counter = |i| (format!("C{i}"), format!("block: TCC, event: {i}"));
    let link =
        |i: usize| (format!("M{i}"), format!("expression: C{i}+{}{}", ["M", "C"][i / 3000], i + 1));
    folder.write(
        "growing.yaml",
        catalog_file("gfx90a", (0..3002).map(counter).chain((0..=3000).map(link))),
    );
    folder.refuses("plan --device mi210 --catalog growing.yaml --all", "uses of counters");
}

#[test]
fn a_symbol_that_doubles_stays_mangled() {
    let pair = |i| format!("S_IS{i:X}_S{i:X}_E");
    let pairs: String =
        (0..10).map(pair).chain(('A'..='Z').map(|c| format!("S_IS{c}_S{c}_E"))).collect();
    let (symbol, folder) = (format!("_Z1f1PIiiE{pairs}"), Folder::new());
    let rows = format!("0,{symbol},1,1\n1,_Z1f1PIiiE{},1,1\n", pair(0));
    folder.write("wide.csv", format!("Index,KernelName,grd,SQ_WAVES\n{rows}"));
    let table = stdout(&mut folder.run("report wide.csv -m waves --format csv"));
    assert!(
        table.contains(&symbol) && table.contains("P<P<int, int>, P<int, int> >"),
        "{table:.900}"
    );
}

#[test]
fn files_without_end() {
    let folder = Folder::new();
    folder.refuses("check /dev/zero", "larger than 16 MiB");
    folder.refuses("list --device mi210 --catalog /dev/zero", "larger than 16 MiB");
    folder.refuses("list --device /dev/zero", "/dev/zero");
    folder.refuses("plan --device mi210 --from /dev/zero", "larger than 4 MiB");
    folder.refuses("plan --device mi210 --panels /dev/zero", "larger than 16 MiB");
    folder.refuses("report /dev/zero", "/dev/zero");
    folder.refuses("decode /dev/zero", "/dev/zero");
}

#[test]
fn yaml_aliases() {
    let level = |i| format!("a{i}: &a{i} [{}]\n", format!("*a{}, ", i - 1).repeat(9));
    let levels: String = (1..12).map(level).collect();
    let folder = Folder::new();
    folder.write("bomb.yaml", format!("a0: &a0 [SQ_WAVES]\n{levels}jobs: [{{pmc: *a11}}]\n"));
    folder.refuses("check bomb.yaml", "values");
    folder.refuses("plan --device mi210 --panels bomb.yaml", "values");
    folder.refuses("plan --device mi210 --from bomb.yaml", "bomb.yaml");
    folder.refuses("list --device bomb.yaml", "bomb.yaml");
}

#[test]
fn includes() {
    let folder = Folder::new();
    folder
        .write("loop.xml", "#include \"loop.xml\"\n<global></global>")
        .refuses("check loop.xml", "loop.xml");
    for depth in 0..40 {
        folder.write(
            &format!("{depth}.xml"),
            format!("#include \"{}.xml\"\n", depth + 1).repeat(9) + "<global></global>",
        );
    }
    folder.write("40.xml", "<global><metric name=M expr=1></metric></global>");
    folder.refuses("check 0.xml", "16");
    stdout(&mut folder.run("check 28.xml --device mi210"));
}

#[test]
fn topologies() {
    let folder = Folder::new();
    folder.write("many.yaml", "{gfx: gfx942, xcc_num: 4000, se_num: 4000, cu_num: 4000000000}");
    folder.refuses("list --device many.yaml", "between 1 and 128");
    folder.write("dense.yaml", "{gfx: gfx942, xcc_num: 128, se_num: 16384, cu_num: 1000000}");
    folder.refuses("list --device dense.yaml", "more than 65536 values");
}

#[test]
fn plans_and_panels() {
    let counter = |i| (format!("C{i}"), format!("block: TCC, event: {i}"));
    let pair = |i| (format!("M{i}"), format!("expression: C{i}+C{}", (i * 7 + 1) % 5000));
    let folder = Folder::new();
    folder.write(
        "wide.yaml",
        catalog_file("gfx90a", (0..5000).map(counter).chain((0..5000).map(pair))),
    );
    folder.refuses("plan --device mi210 --catalog wide.yaml --all", "more than 4096 events");
    let table = "{id: 1, header: {}, metric: {_: {a: '1'}, placeholder_range: {_: 4000000000}}}";
    folder
        .write("panel.yaml", format!("Panel Config: {{data source: [{{metric_table: {table}}}]}}"));
    let message = failure(&mut folder.run("plan --device mi210 --panels panel.yaml"), 1);
    assert!(message.contains("over 100000 rows"), "{message}");
}

#[test]
fn panel_files_that_pass_a_limit_together() {
    let long_formula = ["1"; 100].join("+");
    for (formula, count) in [("1", 60_000), (&*long_formula, 45_000)] {
        let metrics = format!("{{_: {{a: '{formula}'}}, placeholder_range: {{_: {count}}}}}");
        let table = format!("{{metric_table: {{id: 1, header: {{}}, metric: {metrics}}}}}");
        let folder = Folder::new();
        for name in ["a.yaml", "b.yaml"] {
            folder.write(name, format!("Panel Config: {{data source: [{table}]}}"));
        }
        let message = failure(&mut folder.run("plan --device mi210 --panels ."), 1);
        assert!(message.contains("b.yaml") && message.contains("or 16 MiB of text"), "{message}");
    }
}

#[test]
fn a_long_name_for_many_values() {
    let folder = Folder::new();
    write_rocpd(&folder.0.path().join("results.db"), 1);
    let rename = "UPDATE rocpd_info_pmc_ab SET name = hex(zeroblob(8000000))";
    let database = rusqlite::Connection::open(folder.0.path().join("results.db")).unwrap();
    database.execute_batch(rename).unwrap();
    folder.refuses("report results.db", "bytes of names");
}

#[test]
fn records_and_decompression() {
    let header = "Index,KernelName,grd,SQ_WAVES\n";
    let json = r#"{"rocprofiler-sdk-tool":[{"kernel_symbols":[{"kernel_id":1,"kernel_name":""#;
    let folder = Folder::new();
    for (name, head, body) in [
        ("cell.csv.gz", &*format!("{header}0,\""), "k"),
        ("columns.csv.gz", header, ","),
        ("lines.csv.gz", header, "\n"),
        ("name.json.gz", json, "k"),
    ] {
        folder.write(name, inflating(head, body, 4096)).refuses(&format!("report {name}"), name);
    }
}
