//! Files of definitions: sound, damaged and foreign.

use crate::evaluate;
use wavetally_engine::{Catalog, Options, Resolver};
use wavetally_metrics_db::load::{self, DefinitionFile, LoadError};
use wavetally_metrics_db::{builtin, devices};
use wavetally_tests::corpus;

/// Writes the files, and reads the first.
fn read(files: &[(&str, &str)]) -> Result<DefinitionFile, LoadError> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    DefinitionFile::read(&folder.path().join(files[0].0))
}

fn one(text: &str) -> DefinitionFile {
    read(&[("file", text)]).unwrap()
}

fn over_builtin(file: &DefinitionFile) -> Catalog {
    let mut catalog = builtin::catalog(&devices::named("mi210").unwrap());
    catalog.overlay(file.definitions("gfx90a").cloned());
    catalog
}

/// A metric on an MI210, where every counter reads 1 everywhere, but an accumulated one 100.
fn value(file: &DefinitionFile, metric: &str) -> Result<f64, String> {
    let (catalog, device) = (over_builtin(file), devices::named("mi210").unwrap());
    let mut resolver = Resolver::new(&catalog, &device, Options::default());
    resolver.metric(metric).map_err(|error| error.to_string())?;
    Ok(evaluate(&mut resolver, metric, 0.0, |it, _| it.event.accumulate.map_or(1, |_| 100))[0])
}

/// The line and metric of each finding.
fn faults(file: DefinitionFile) -> Vec<String> {
    let brief = |it: load::Finding| format!("{} {}", it.place.line, it.metric.unwrap_or_default());
    load::check(&[file], None).into_iter().map(brief).collect()
}

const SCHEMA_1: &str = "rocprofiler-sdk:
  counters-schema-version: 1
  firmware_restrictions: []
  counters:
  - name: Good
    definitions:
    - {architectures: &cdna [gfx90a, gfx942], expression: 2 * Mine_sum}
  - name: Mine
    definitions:
    - {architectures: *cdna, block: SQ, event: '4'}
  - name: SQ_WAVES
    definitions:
    - {architectures: *cdna, event: 4}
  - name: L2CacheHit
    definitions: 7
  - name: NotEverywhere
    definitions:
    - {architectures: *cdna, expression: SQ_INSTS_VALU_MFMA_F8_sum}
  - name: Loop
    definitions:
    - {architectures: [gfx942], expression: Loop + 1}
";

#[test]
fn a_bad_definition_hides_the_built_in_one_and_spoils_no_other() {
    for text in [SCHEMA_1.into(), format!("\u{feff}{}", SCHEMA_1.replace('\n', "\r\n"))] {
        let file = one(&text);
        assert_eq!(value(&file, "Good"), Ok(16.0));
        let error = value(&file, "waves").unwrap_err();
        assert!(error.contains("file:13: SQ_WAVES: it has an event but no block"), "{error}");
        assert!(value(&file, "L2CacheHit").unwrap_err().contains("file:15"));
        assert_eq!(faults(file), ["13 SQ_WAVES", "15 L2CacheHit", "18 NotEverywhere", "21 Loop"]);
    }
}

#[test]
fn a_file_that_windows_saved_as_unicode_is_read() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = format!("\u{feff}{SCHEMA_1}");
    let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(&file, bytes).unwrap();
    assert_eq!(value(&DefinitionFile::read(file.path()).unwrap(), "Good"), Ok(16.0));
}

#[test]
fn check_says_on_which_architectures_a_fault_lies() {
    let files = [one(SCHEMA_1)];
    assert_eq!(load::check(&files, None)[2].architectures, ["gfx90a"]);
    let on_mi300 = load::check(&files, Some(&devices::named("mi300x").unwrap()));
    assert!(on_mi300.len() == 3 && on_mi300[2].problem.contains("Loop -> Loop"), "{on_mi300:?}");
}

#[test]
fn the_old_schema_is_read_and_duplicates_are_found() {
    let entry = |n| format!("A:\n  architectures:\n    gfx942/gfx90a:\n      expression: {n}\n");
    let file = one(&(entry(1) + &entry(2) + "B:\n  architectures: {gfx492: {expression: 1}}"));
    assert_eq!(value(&file, "A"), Ok(2.0));
    assert_eq!(faults(file), ["8 A", "10 B"]);
}

#[test]
fn a_repeated_formula_keeps_its_unit_and_another_does_not() {
    let file = one("<global>
        <metric name=TCC_HIT block=TCC event=17/>
        <metric name=TCC_HIT_sum expr=reduce(TCC_HIT,sum)/>
        <metric name=L2CacheHit expr=0.5/>
        </global>");
    let catalog = over_builtin(&file);
    let unit = |name| catalog.get(name).unwrap().properties.unit.to_string();
    assert_eq!(["TCC_HIT", "TCC_HIT_sum", "L2CacheHit"].map(unit), ["requests", "requests", ""]);
}

#[test]
fn xml_has_includes_bases_comments_and_v1_formulas() {
    let main = r#"#include "base.xml"
        <gfx90a base="shared">
          # <metric name=Gone expr=1></metric> & more
          <!-- <metric name=Gone expr=1></metric> # -->
          <metric name="A" expr=sum(TCC_HIT,16)+SQ_WAVES descr="no. #1 \"a<b\" & c"></metric>
          <metric
            name=Level # a comment
            expr=GRBM_COUNT*0+SQ_LEVEL_WAVES*0+SQ_ACCUM_PREV_HIRES*XCC_NUM/SE_NUM
          ></metric>
        </gfx90a>
        <global><metric name=A expr=0></metric><metric name=C expr="B + 1"/></global>"#;
    let base =
        "<shared><metric name=A expr=0></metric><metric name=B expr=CU_NUM></metric></shared>";
    let file = read(&[("main.xml", main), ("base.xml", base)]).unwrap();
    assert_eq!(
        ["A", "B", "C", "Level"].map(|it| value(&file, it).unwrap()),
        [24.0, 104.0, 105.0, 100.0]
    );
    assert!(value(&file, "Gone").unwrap_err().contains("unknown name"));
    assert_eq!(over_builtin(&file).get("A").unwrap().description, r#"no. #1 "a<b" & c"#);
    assert_eq!(file.findings(), []);
}

#[test]
fn an_xml_expression_is_never_cut_short() {
    let file = one(r#"#include "absent.xml"
        <gfx90a base=absent>
          <metric name=Spaces expr=1 + 2></metric>
          <metric name=Greater expr=2>1></metric>
          <metric name=Quote expr="1+2></metric>
          <metric name=Hash expr=1#+2></metric>
          <metric name=Twice expr=1 expr=2></metric>
          <metric name=Good expr=3></metric>
        </gfx90a>"#);
    for name in ["Spaces", "Greater", "Quote", "Hash", "Twice"] {
        assert!(value(&file, name).unwrap_err().contains("file:"), "{name}");
    }
    assert_eq!(value(&file, "Good"), Ok(3.0));
    assert_eq!(faults(file), ["1 ", "2 ", "3 Spaces", "4 Greater", "5 Quote", "6 Hash", "7 Twice"]);
}

#[test]
fn includes_and_yaml_have_limits() {
    let refusal = |files: &[(&str, &str)]| read(files).unwrap_err().to_string();
    assert!(refusal(&[("a", "#include \"b\""), ("b", "#include \"./a\"")]).contains("cycle"));
    let chain: Vec<_> =
        (0..20).map(|n| (n.to_string(), format!("#include \"{}\"", n + 1))).collect();
    let chain: Vec<_> = chain.iter().map(|(name, text)| (&**name, &**text)).collect();
    assert!(refusal(&chain).contains("depth"));
    assert!(refusal(&[("a", &"- ".repeat(100))]).contains("deep"));
    let doubling: String = (1..40).map(|n| format!("- &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    assert!(refusal(&[("a", &format!("- &a0 x\n{doubling}"))]).contains("values"));
}

#[test]
fn other_dialects_are_refused_by_name() {
    for (text, name) in [
        ("rocprofiler-sdk: {counters: [{name: a.b, unit: x}]}", "IntelliKit"),
        ("rocprofiler-sdk: {counters-schema-version: 2}", "counters-schema-version 2"),
        ("Panel Config: {id: 200}", "--panels"),
        ("jobs: [{pmc: [SQ_WAVES]}]", "rocprofv3 input"),
        ("<metric name=SQ_WAVES,TCC_HIT></metric>", "rocprof input"),
        ("pmc: SQ_WAVES", "unknown dialect"),
        ("# nothing", "defines nothing"),
    ] {
        let error = read(&[("file", text)]).unwrap_err().to_string();
        assert!(error.contains(name), "{error}");
    }
}

#[test]
#[ignore = "needs WAVETALLY_CORPUS"]
fn amds_files_load() {
    let file = |name| DefinitionFile::read(&corpus::path(name)).unwrap();
    for (name, metric, expected) in [
        ("vendor/counter_defs.yaml", "FETCH_SIZE", 1.0),
        ("vendor/counter_defs_2024.yaml", "FETCH_SIZE", 1.0),
        ("vendor/v1/metrics.xml", "FETCH_SIZE", 1.0),
        ("vendor/v1/metrics.xml", "MeanOccupancyPerCU", 800.0 / 104.0),
        ("vendor/sdk-xml/basic_counters.xml", "TCC_HIT_sum", 32.0),
        ("vendor/sdk-xml/derived_counters.xml", "Wavefronts", 8.0),
        ("real/files/extra_counters_old_schema.yaml", "SQ_LEVEL_WAVES_ACCUM", 100.0),
        ("real/files/extra_counters_schema1.yaml", "TEST_YAML_LOAD", 104.0),
    ] {
        assert_eq!(value(&file(name), metric), Ok(expected), "{name}");
    }
    assert_eq!(load::check(&[file("vendor/counter_defs.yaml")], None), []);
    let custom = file("real/files/v1_custom_metrics.xml");
    assert!(custom.definitions("gfx908").count() > 100);
    assert!(custom.findings()[0].problem.contains("gfx908_metrics.xml"));
}
