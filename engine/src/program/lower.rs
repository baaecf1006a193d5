//! Turns the graph into a program for one layout.
//!
//! Numbers are laid out as constants, then parameters, then what is folded from the buffer, then
//! the results of each step in turn.

use super::fold::{Fold, FoldKind};
use super::read::{CountCopy, CountFold};
use super::step::{Reshape, Step};
use super::view::{Stretch, View};
use super::{Instructions, Output, Program};
use crate::resolve::graph::{Graph, NodeId, Op};
use crate::{Fault, Layout, Metric, Shape, limits};
use alloc::{boxed::Box, collections::BTreeMap, vec, vec::Vec};
use hashbrown::HashMap;

/// The numbers in the widest vector.
const LANES: usize = 8;

/// Counts that are still in the buffer.
struct Slots {
    view: View,
    mask: u64,
}

struct Lowering<'a> {
    graph: &'a Graph,
    program: Program,
    slots: HashMap<NodeId, Slots>,
    /// Where each node's numbers start.
    starts: HashMap<NodeId, u32>,
}

/// `layout` must hold every counter of `metrics`, in the graph's shapes.
pub fn lower(
    graph: &Graph,
    metrics: &[&Metric],
    layout: &Layout,
    instructions: Instructions,
) -> Result<Program, Fault> {
    let nodes = graph.reachable(metrics.iter().map(|metric| metric.node));
    let read_and_written = |&node: &NodeId| -> usize {
        graph.op(node).operands().iter().chain([&node]).map(|&n| graph.shape(n).size()).sum()
    };
    let sizes = nodes.iter().map(read_and_written).chain(metrics.iter().map(|m| m.shape().size()));
    if sizes.fold(0, usize::saturating_add) > limits::PROGRAM_VALUES {
        return Err(Fault::TooLarge);
    }
    let program = Program::empty(layout.buffer_bytes(), instructions);
    let starts = HashMap::with_capacity(nodes.len());
    let mut lowering = Lowering { graph, program, slots: HashMap::new(), starts };
    lowering.place_inputs(&nodes, layout);
    lowering.read_buffer(&nodes);
    nodes.iter().for_each(|&node| lowering.compute(node));
    lowering.program.outputs.reserve_exact(metrics.len());
    metrics.iter().for_each(|metric| lowering.output(metric));
    Ok(lowering.program)
}

impl Lowering<'_> {
    fn allocate(&mut self, len: usize) -> u32 {
        self.program.numbers += len;
        (self.program.numbers - len) as u32
    }

    fn place(&mut self, node: NodeId) {
        let start = self.allocate(self.graph.shape(node).size());
        self.starts.insert(node, start);
    }

    fn place_term(&mut self, node: NodeId) {
        self.place(node);
        self.program.terms.extend(self.place_of(node).elements());
    }

    fn place_inputs(&mut self, nodes: &[NodeId], layout: &Layout) {
        let graph = self.graph;
        let mut constants = Vec::new();
        for &node in nodes {
            if let Op::Constant(bits) = graph.op(node) {
                constants.push(f64::from_bits(bits));
                self.place(node);
            }
        }
        // Spare constants let the first shaped value start at a whole vector, and so most others.
        if nodes.iter().any(|&node| !graph.is_count(node) && graph.shape(node).size() >= LANES) {
            let parameters = nodes.iter().filter(|&&it| matches!(graph.op(it), Op::Parameter(_)));
            let spare = (constants.len() + parameters.count()).wrapping_neg() % LANES;
            constants.resize(constants.len() + spare, 0.0);
            self.allocate(spare);
        }
        self.program.constants = constants.into();
        for &node in nodes {
            if let Op::Parameter(index) = graph.op(node) {
                self.program.parameters.push(index);
                self.place_term(node);
            } else if let Some(found) = graph.as_counter(node).and_then(|c| layout.placement(c)) {
                self.slots
                    .insert(node, Slots { view: View::of_placement(found), mask: found.mask() });
            } else if let Op::Select(operand, picked) = graph.op(node)
                && let Some(&Slots { ref view, mask }) = self.slots.get(&operand)
            {
                let view = view.select(graph.shape_with_id(picked), graph.shape(node));
                self.slots.insert(node, Slots { view, mask });
            }
        }
    }

    /// Single numbers whose reads differ only in where they start become one fold, ordered as in
    /// the buffer.
    fn read_buffer(&mut self, nodes: &[NodeId]) {
        let graph = self.graph;
        let mut reads = BTreeMap::new();
        for &node in nodes {
            match graph.op(node) {
                Op::Fold(kind, operand) if graph.is_count(operand) => {
                    reads.insert(node, (kind, operand));
                }
                op if !graph.is_count(node) => {
                    let counts = op.operands().iter().filter(|&&operand| graph.is_count(operand));
                    reads.extend(counts.map(|&count| (count, (FoldKind::Sum, count))));
                }
                _ => {}
            }
        }
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (node, (kind, operand)) in reads {
            let Slots { view, mask } = &self.slots[&operand];
            let offsets = view.offsets(graph.shape(operand), graph.shape(node));
            let kind = if offsets.len() == 1 { FoldKind::Sum } else { kind };
            let positions = view.positions(graph.shape(node));
            let shaped = (positions.len() > 1).then_some(node);
            groups.entry((kind, *mask, offsets, shaped)).or_default().push((positions, node));
        }
        for ((kind, mask, offsets, shaped), mut members) in groups {
            let start = self.program.numbers;
            members.sort_unstable();
            members.iter().for_each(|&(_, node)| self.place_term(node));
            let positions: Vec<u32> = members.into_iter().flat_map(|member| member.0).collect();
            let size = if shaped.is_some() { positions.len() } else { 1 };
            self.program.reads.push(CountFold::new(
                Fold::new(kind, positions, offsets),
                start,
                size,
                mask,
            ));
        }
        self.program.first_step = self.program.numbers;
    }

    fn compute(&mut self, node: NodeId) {
        let graph = self.graph;
        if graph.is_count(node) || self.starts.contains_key(&node) {
            return;
        }
        let shape = graph.shape(node);
        let size = shape.size();
        let step = match graph.op(node) {
            Op::Constant(_) | Op::Parameter(_) | Op::Counter(_) => return,
            Op::Populated(counter, empty) => {
                let order = View::dense(shape).positions_from_last_instance(shape);
                Step::Reshape(self.place_of(counter), Reshape::Populated { order, empty })
            }
            Op::Select(operand, picked) => {
                let positions = self.view(operand).positions(graph.shape_with_id(picked));
                Step::Reshape(self.place_of(operand), Reshape::Gather(positions))
            }
            Op::Fold(kind, operand) => {
                let view = self.view(operand);
                let offsets = view.offsets(graph.shape(operand), shape);
                let fold = Fold::new(kind, view.positions(shape), offsets);
                Step::Reshape(self.place_of(operand), Reshape::Fold(Box::new(fold)))
            }
            Op::Binary(binary, [left, right]) if size == 1 => {
                let operation = (binary, self.starts[&left], self.starts[&right]);
                if let Some(Step::Scalars(stretch)) = self.program.steps.last_mut() {
                    stretch.push(operation);
                    return self.place(node);
                }
                Step::Scalars(vec![operation])
            }
            Op::Binary(binary, operands) => {
                let operands = operands.map(|operand| self.in_rows(operand, shape));
                let times = size / operands[0].len.min(operands[1].len) as usize;
                Step::Vector { binary, operands, times }
            }
            Op::Choose([condition, then, otherwise]) => {
                let condition = self.spread(condition, shape);
                let values = [then, otherwise].map(|value| self.operand(value, shape));
                Step::Choose { condition, values }
            }
        };
        self.program.steps.push(step);
        self.place(node);
    }

    fn view(&self, node: NodeId) -> View {
        View::dense(self.graph.shape(node))
    }

    fn place_of(&self, node: NodeId) -> Stretch {
        Stretch { start: self.starts[&node], len: self.graph.shape(node).size() as u32 }
    }

    /// `node` as an operand of a result of `shape`, where one number may stand for all.
    fn operand(&mut self, node: NodeId, shape: &Shape) -> Stretch {
        match self.graph.shape(node).size() {
            1 => self.place_of(node),
            _ => self.spread(node, shape),
        }
    }

    /// The same, where each number may also stand for a row of results that fills a vector.
    fn in_rows(&mut self, node: NodeId, shape: &Shape) -> Stretch {
        let size = self.graph.shape(node).size();
        let has_long_rows = size > 1 && shape.size() / size >= LANES;
        if has_long_rows && self.view(node).positions(shape).is_sorted() {
            return self.place_of(node);
        }
        self.operand(node, shape)
    }

    /// `node` with a number for each of `shape`, spread out first if it lacks some dimensions.
    fn spread(&mut self, node: NodeId, shape: &Shape) -> Stretch {
        if self.graph.shape(node).size() == shape.size() {
            return self.place_of(node);
        }
        let spread = Reshape::gather(self.view(node).positions(shape));
        self.program.steps.push(Step::Reshape(self.place_of(node), spread));
        Stretch { start: self.allocate(shape.size()), len: shape.size() as u32 }
    }

    fn output(&mut self, metric: &Metric) {
        let shape = metric.shape();
        let place = match self.slots.get(&metric.node) {
            Some(&Slots { ref view, mask }) => {
                let place = Stretch { start: self.program.counts as u32, len: shape.size() as u32 };
                let slots = Stretch::covering(&view.positions(shape));
                self.program.copies.push(CountCopy { slots, mask, place });
                self.program.counts += shape.size();
                place
            }
            None => self.place_of(metric.node),
        };
        self.program.outputs.push(Output {
            name: metric.name.clone(),
            shape: metric.shape.clone(),
            is_count: self.graph.is_count(metric.node),
            place,
        });
    }
}
