//! Where rocprofiler-sdk's engine is wrong, ours is right, with AMD's own definitions.

use wavetally_tests::corpus::{amd_catalog, strings};
use wavetally_tests::faults::{self, assert_answer, assert_outcome, run};

#[test]
#[ignore = "needs WAVETALLY_CORPUS"]
fn we_give_the_right_answer() {
    let cases = faults::cases();
    assert_eq!(cases.len(), 61);
    let mut catalogs = std::collections::HashMap::new();
    for case in &cases {
        let device = faults::device(case);
        let catalog =
            catalogs.entry(device.arch.clone()).or_insert_with(|| amd_catalog(&device)).clone();
        let names: Vec<_> = strings(&case["metrics"]).collect();
        match (case["id"].as_str().unwrap(), case["kind"].as_str().unwrap()) {
            // AMD's formulas mean what they say, and arithmetic other than sums is in f64.
            (_, "formula" | "phantom-instances") | ("difference-above-2-53" | "grbm-summed", _) => {
                assert_answer(case, "peer", catalog);
            }
            ("both-occupancies", _) => {
                let together = run(case, &names, catalog.clone()).unwrap_err().to_string();
                assert!(together.contains("separate passes"), "{together}");
                for name in names {
                    assert_outcome(case, "right", &run(case, &[name], catalog.clone()).unwrap());
                }
            }
            (id, _) => match case["right"]["error"].as_str() {
                None => assert_answer(case, "right", catalog),
                Some(cause) => {
                    let ours = run(case, &names, catalog).expect_err(id).to_string();
                    let wording = match cause {
                        "syntax" => "expected an operator",
                        "unknown reduction" => "expected a reduction",
                        "needs 9 SQ registers, the block has 8" => {
                            "9 SQ registers, but the block has 8"
                        }
                        same => same,
                    };
                    assert!(ours.contains(wording), "{id}: {ours}");
                }
            },
        }
    }
}
