//! Function names and source lines in a code object.

use addr2line::gimli::{self, EndianSlice, LittleEndian};
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol, SymbolKind};
use wavetally_engine::collect::demangled;

pub struct Symbols<'a> {
    /// The address in the file of the first byte that is loaded.
    base: u64,
    /// The address, size and name of each function, sorted.
    functions: Vec<(u64, u64, &'a str)>,
    lines: Option<addr2line::Context<EndianSlice<'a, LittleEndian>>>,
}

impl<'a> Symbols<'a> {
    /// `None` unless `elf` is a 64-bit ELF file.
    pub fn new(elf: &'a [u8]) -> Option<Self> {
        let file = ElfFile64::<object::LittleEndian>::parse(elf).ok()?;
        let symbols = file.symbols().chain(file.dynamic_symbols());
        let mut functions: Vec<_> = (symbols.filter(|symbol| symbol.kind() == SymbolKind::Text))
            .filter_map(|symbol| Some((symbol.address(), symbol.size(), symbol.name().ok()?)))
            .collect();
        functions.sort_unstable();
        let section = |id: gimli::SectionId| {
            let data = file.section_by_name(id.name()).and_then(|found| {
                let data = found.compressed_data().ok()?;
                (data.format == object::CompressionFormat::None).then_some(data.data)
            });
            Ok::<_, gimli::Error>(EndianSlice::new(data.unwrap_or_default(), LittleEndian))
        };
        let lines = gimli::Dwarf::load(section).and_then(addr2line::Context::from_dwarf).ok();
        let base = file.segments().map(|segment| segment.address()).min().unwrap_or_default();
        Some(Self { base, functions, lines })
    }

    /// The symbol and the source line at an offset from the load address; each empty if unknown.
    pub fn locate(&self, offset: u64) -> (String, String) {
        let address = self.base.wrapping_add(offset);
        let before = &self.functions[..self.functions.partition_point(|f| f.0 <= address)];
        let function = before.last().filter(|(start, size, _)| address - start < *size);
        let symbol =
            function.map(|(start, _, name)| format!("{}+{:#x}", demangled(name), address - start));
        let location = self.lines.as_ref().and_then(|lines| lines.find_location(address).ok()?);
        let source = location.and_then(|at| Some(format!("{}:{}", at.file?, at.line?)));
        (symbol.unwrap_or_default(), source.unwrap_or_default())
    }
}
