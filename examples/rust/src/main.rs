//! Prints the L2 hit rate of each buffer on standard input, where aqlprofile counted TCC_HIT and
//! TCC_MISS on an MI300X.

use std::io::{self, Read};
use wavetally_engine::{Layout, Options, Resolver};
use wavetally_metrics_db::{builtin, devices};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = devices::named("mi300x")?;
    let catalog = builtin::catalog(&device);
    let mut resolver = Resolver::new(&catalog, &device, Options::default());
    let counters = [resolver.counter("TCC_HIT")?, resolver.counter("TCC_MISS")?];
    let metric = resolver.metric("l2_hit_rate")?;
    let program = resolver.compile([&metric], &Layout::new(&device, &counters)?)?;

    let mut buffers = Vec::new();
    io::stdin().read_to_end(&mut buffers)?;
    program.evaluate_each(&buffers, &[], &mut program.scratch(), |values| {
        for (output, value) in values.iter() {
            value.to_f64s().for_each(|number| println!("{} {number}", output.name()));
        }
    })?;
    Ok(())
}
