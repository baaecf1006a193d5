//! The decoders of what the driver samples.

use wavetally_engine::collect::*;
use wavetally_engine::{Options, Resolver};
use wavetally_metrics_db::{builtin, devices};

/// Decodes and bins bytes as PC samples of both methods, and decodes them as a counter stream.
pub fn samples(data: &[u8]) {
    let mut decoder = PcDecoder::new(&devices::named("mi350x").unwrap());
    decoder.load(CodeObject { id: 1, base: 0x1000, size: 0x1000 });
    decoder.load(CodeObject { id: 2, base: u64::MAX - 0xff, size: 0x1000 });
    decoder.bind(RingSlot(0), Ticket(1), &Dispatch::default());
    for method in [PcMethod::HostTrap, PcMethod::Stochastic] {
        let mut bins = PcBins::default();
        bins.extend(decoder.decode(method, data));
        let binned: u64 = bins.sorted().iter().map(|(_, bin)| bin.samples).sum();
        assert_eq!(binned + bins.invalid(), (data.len() / PC_RECORD_BYTES) as u64);
    }
    stream(data);
}

/// However a stream is cut into pieces, its samples are the same.
fn stream(data: &[u8]) {
    let device = devices::named("mi300x-cpx").unwrap();
    let catalog = builtin::catalog(&device);
    let mut resolver = Resolver::new(&catalog, &device, Options::default());
    let settings = StreamSettings::new(&mut resolver, ["TCC_HIT", "TA_TA_BUSY"]).unwrap();
    let decode = |piece_bytes| {
        let (mut decoder, mut samples) =
            (StreamDecoder::new(&device, &settings).unwrap(), Vec::new());
        for piece in data.chunks(piece_bytes) {
            decoder.feed(piece, |time, values| samples.push((time, values.to_vec())));
        }
        samples
    };
    assert_eq!(decode(usize::MAX), decode(1 + data.len() % 97));
}
