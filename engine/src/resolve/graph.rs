//! Metrics as one graph of shaped operations, with constants folded and common terms shared.
//!
//! Operands always come before their users, so nothing here or later needs to recurse.

use super::Fault;
use crate::expr::Reduction;
use crate::program::{Binary, FoldKind, choose};
use crate::{Counter, Dim, Shape, limits};
use alloc::{boxed::Box, sync::Arc, vec, vec::Vec};
use core::hash::BuildHasher;
use hashbrown::{DefaultHashBuilder, HashMap, HashSet, HashTable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ShapeId(u32);

const SCALAR: ShapeId = ShapeId(0);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The bits of an `f64`.
    Constant(u64),
    Parameter(usize),
    /// An index into [`Graph::counters`].
    Counter(usize),
    /// A counter with up to this many zeros made undefined: the slots that lack a compute unit.
    Populated(NodeId, u32),
    /// The operand's numbers that lie within a narrower shape of the same dimensions.
    Select(NodeId, ShapeId),
    /// Folds away the dimensions that the node's shape lacks.
    Fold(FoldKind, NodeId),
    Binary(Binary, [NodeId; 2]),
    Choose([NodeId; 3]),
}

impl Op {
    pub fn operands(&self) -> &[NodeId] {
        match self {
            Self::Constant(_) | Self::Parameter(_) | Self::Counter(_) => &[],
            Self::Populated(operand, _) | Self::Select(operand, _) | Self::Fold(_, operand) => {
                core::slice::from_ref(operand)
            }
            Self::Binary(_, operands) => operands,
            Self::Choose(operands) => operands,
        }
    }
}

#[derive(Debug)]
struct Node {
    op: Op,
    shape: ShapeId,
    /// Whether its numbers are slots of the buffer, untouched.
    is_count: bool,
    /// The length of the longest chain of operations behind it.
    depth: u32,
    /// The same value, undefined wherever no compute unit stands behind it. Usually itself.
    populated: NodeId,
    timing: Timing,
}

impl Node {
    /// No two nodes have the same.
    fn key(&self) -> (Op, ShapeId) {
        (self.op, self.shape)
    }
}

/// When a value of a panel formula is known.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timing {
    /// How many rounds over the dispatches must come first, for the statistics behind it.
    pub rounds: u32,
    /// Set if it reads a parameter that is no statistic, and so has a value for each dispatch.
    pub is_of_each_dispatch: bool,
}

#[derive(Debug)]
pub struct Graph {
    nodes: Vec<Node>,
    /// Finds a node by its operation and shape, without a second copy of those.
    node_ids: HashTable<NodeId>,
    hasher: DefaultHashBuilder,
    shapes: Vec<Arc<Shape>>,
    shape_ids: HashMap<Shape, ShapeId>,
    pub counters: Vec<Counter>,
}

pub type Built = Result<NodeId, Fault>;

impl Graph {
    pub fn new() -> Self {
        Self {
            nodes: Vec::new(),
            node_ids: HashTable::new(),
            hasher: DefaultHashBuilder::default(),
            shapes: vec![Arc::default()],
            shape_ids: [(Shape::default(), SCALAR)].into_iter().collect(),
            counters: Vec::new(),
        }
    }

    /// How many nodes it has.
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn op(&self, node: NodeId) -> Op {
        self.nodes[node.index()].op
    }

    pub fn shape(&self, node: NodeId) -> &Shape {
        self.shape_with_id(self.nodes[node.index()].shape)
    }

    pub fn shared_shape(&self, node: NodeId) -> Arc<Shape> {
        self.shapes[self.nodes[node.index()].shape.0 as usize].clone()
    }

    pub fn timing(&self, node: NodeId) -> Timing {
        self.nodes[node.index()].timing
    }

    pub fn shape_with_id(&self, id: ShapeId) -> &Shape {
        &self.shapes[id.0 as usize]
    }

    pub fn is_count(&self, node: NodeId) -> bool {
        self.nodes[node.index()].is_count
    }

    /// The counter that `node` is, if it is nothing more.
    pub fn as_counter(&self, node: NodeId) -> Option<&Counter> {
        match self.op(node) {
            Op::Counter(index) => Some(&self.counters[index]),
            _ => None,
        }
    }

    /// The roots and all that they are computed from, shallowest first. That puts operands before
    /// their users, and like, independent operations side by side, where a processor overlaps them.
    pub fn reachable(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
        // Comparing single numbers is far quicker than looking at two nodes each time.
        let rank = |node: NodeId| {
            let Node { depth, op, .. } = self.nodes[node.index()];
            let kind = if let Op::Binary(binary, _) = op { 1 + binary as u64 } else { 0 };
            (u64::from(depth) << 8 | kind) << 32 | u64::from(node.0)
        };
        let mut ranks: Vec<_> = self.behind(roots).into_iter().map(rank).collect();
        ranks.sort_unstable();
        ranks.into_iter().map(|rank| NodeId(rank as u32)).collect()
    }

    /// The same in no order.
    pub fn behind(&self, roots: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
        let roots = roots.into_iter();
        // Enough for most formulas.
        let room = 24 + 4 * roots.size_hint().0;
        let (mut seen, mut found) = (HashSet::with_capacity(room), Vec::with_capacity(room));
        found.extend(roots.filter(|&root| seen.insert(root)));
        let mut next = 0;
        while let Some(&node) = found.get(next) {
            found.extend(self.op(node).operands().iter().filter(|&&operand| seen.insert(operand)));
            next += 1;
        }
        found
    }

    /// The indexes of the counters behind each root. A walk stops at the roots below it, so that a
    /// chain of metrics is walked once.
    pub fn counters_behind(&self, roots: &[NodeId]) -> Result<HashMap<NodeId, Vec<usize>>, Fault> {
        let (mut known, mut uses) = (HashMap::<NodeId, Vec<usize>>::new(), 0);
        let mut roots = roots.to_vec();
        roots.sort_unstable();
        for root in roots {
            let (mut counters, mut unvisited, mut seen) = (Vec::new(), vec![root], HashSet::new());
            while let Some(node) = unvisited.pop() {
                match (known.get(&node), self.op(node)) {
                    (Some(below), _) => counters.extend(below),
                    (None, Op::Counter(index)) => counters.push(index),
                    (None, op) => {
                        unvisited.extend(op.operands().iter().filter(|&&o| seen.insert(o)))
                    }
                }
            }
            counters.sort_unstable();
            counters.dedup();
            uses += counters.len();
            if uses > limits::COUNTER_USES {
                return Err(Fault::TooLarge);
            }
            known.insert(root, counters);
        }
        Ok(known)
    }

    pub fn constant(&mut self, value: f64) -> Built {
        self.intern(Op::Constant(value.to_bits()), SCALAR)
    }

    pub fn parameter(&mut self, index: usize) -> Built {
        self.intern(Op::Parameter(index), SCALAR)
    }

    /// A parameter that gets a statistic of `operand` over the dispatches.
    pub fn statistic(&mut self, index: usize, operand: NodeId) -> Built {
        let node = self.parameter(index)?;
        let rounds = self.timing(operand).rounds + 1;
        self.nodes[node.index()].timing = Timing { rounds, is_of_each_dispatch: false };
        Ok(node)
    }

    /// A new counter, of whose values `empty_slots` are to be kept out of means and minima.
    pub fn counter(&mut self, counter: Counter, shape: &Shape, empty_slots: u32) -> Built {
        let shape = self.shape_id(shape);
        let node = self.intern(Op::Counter(self.counters.len()), shape)?;
        self.counters.push(counter);
        if empty_slots > 0 {
            let populated = self.intern(Op::Populated(node, empty_slots), shape)?;
            self.nodes[node.index()].populated = populated;
        }
        Ok(node)
    }

    pub fn binary(&mut self, binary: Binary, left: NodeId, right: NodeId) -> Built {
        if let Some([left, right]) = self.constants([left, right]) {
            return self.constant(binary.apply(left, right));
        }
        if let (Binary::Divide | Binary::DivideOrZero, Some([divisor])) =
            (binary, self.constants([right]))
            && is_power_of_two(divisor)
        {
            let reciprocal = self.constant(1.0 / divisor)?;
            return self.binary(Binary::Multiply, left, reciprocal);
        }
        let shape = self.broadcast_shape(&[left, right])?;
        self.with_populated([left, right], |graph, both| {
            graph.intern(Op::Binary(binary, both), shape)
        })
    }

    pub fn choose(&mut self, operands: [NodeId; 3]) -> Built {
        if let Some([condition, then, otherwise]) = self.constants(operands) {
            return self.constant(choose(condition, then, otherwise));
        }
        let shape = self.broadcast_shape(&operands)?;
        self.with_populated(operands, |graph, all| graph.intern(Op::Choose(all), shape))
    }

    /// The numbers within `picked`, without the `dropped` dimensions, which have one index left.
    pub fn select(&mut self, operand: NodeId, picked: &Shape, dropped: &[Dim]) -> Built {
        self.with_populated([operand], |graph, [one]| match graph.op(one) {
            // Selecting first leaves a fold of counts, which a later sum can still make exact.
            Op::Fold(kind, counts) if graph.is_count(counts) => {
                let narrow = |shape: Shape, &axis| shape.with_axis(axis);
                let wider = picked.axes().iter().fold(graph.shape(counts).clone(), narrow);
                let selected = graph.select_from(counts, &wider, dropped)?;
                let shape = graph.shape_id(&picked.keeping(|dim| !dropped.contains(&dim)));
                graph.intern(Op::Fold(kind, selected), shape)
            }
            _ => graph.select_from(one, picked, dropped),
        })
    }

    fn select_from(&mut self, operand: NodeId, picked: &Shape, dropped: &[Dim]) -> Built {
        let shape = self.shape_id(&picked.keeping(|dim| !dropped.contains(&dim)));
        let picked = self.shape_id(picked);
        self.intern(Op::Select(operand, picked), shape)
    }

    pub fn reduce(&mut self, operand: NodeId, how: Reduction, over: impl Fn(Dim) -> bool) -> Built {
        let shape = self.shape_id(&self.shape(operand).keeping(|dim| !over(dim)));
        let Node { shape: operand_shape, populated, .. } = self.nodes[operand.index()];
        match how {
            _ if shape == operand_shape => Ok(operand),
            Reduction::Min | Reduction::Mean => self.reduce_to(populated, how, shape),
            _ if shape == SCALAR => self.reduce_to(operand, how, shape),
            _ => self.with_populated([operand], |graph, [one]| graph.reduce_to(one, how, shape)),
        }
    }

    fn reduce_to(&mut self, operand: NodeId, how: Reduction, shape: ShapeId) -> Built {
        let total = match how {
            Reduction::Min => return self.fold(FoldKind::Min, operand, shape),
            Reduction::Max => return self.fold(FoldKind::Max, operand, shape),
            Reduction::Sum | Reduction::Mean => self.fold(FoldKind::Sum, operand, shape)?,
        };
        let always_defined = match self.op(operand) {
            Op::Fold(_, folded) => self.is_count(folded),
            _ => self.is_count(operand),
        };
        let defined = match how {
            _ if !always_defined => self.fold(FoldKind::Defined, operand, shape)?,
            Reduction::Sum => return Ok(total),
            _ => self.constant((self.shape(operand).size() / self.shape(total).size()) as f64)?,
        };
        if how == Reduction::Mean {
            return self.intern(Op::Binary(Binary::Divide, [total, defined]), shape);
        }
        let undefined = self.constant(f64::NAN)?;
        self.intern(Op::Choose([defined, total, undefined]), shape)
    }

    fn fold(&mut self, kind: FoldKind, operand: NodeId, shape: ShapeId) -> Built {
        match self.op(operand) {
            // Folding the counts at once keeps a sum of sums exact.
            Op::Fold(inner_kind, inner) if inner_kind == kind && self.is_count(inner) => {
                self.intern(Op::Fold(kind, inner), shape)
            }
            _ => self.intern(Op::Fold(kind, operand), shape),
        }
    }

    /// Builds a node, and beside it the one that a mean or minimum over it would need.
    fn with_populated<const N: usize>(
        &mut self,
        operands: [NodeId; N],
        build: impl Fn(&mut Self, [NodeId; N]) -> Built,
    ) -> Built {
        let node = build(self, operands)?;
        let populated = operands.map(|operand| self.nodes[operand.index()].populated);
        if populated != operands && self.shape(node).size() > 1 {
            self.nodes[node.index()].populated = build(self, populated)?;
        }
        Ok(node)
    }

    /// The shape that covers all the others; of several, the first that has any axis.
    fn broadcast_shape(&self, operands: &[NodeId]) -> Result<ShapeId, Fault> {
        let ids = operands.iter().map(|operand| self.nodes[operand.index()].shape);
        let shaped = ids.filter(|&id| id != SCALAR);
        let size = |&id: &ShapeId| core::cmp::Reverse(self.shape_with_id(id).size());
        let Some(widest_id) = shaped.clone().min_by_key(size) else { return Ok(SCALAR) };
        let widest = self.shape_with_id(widest_id);
        match shaped.map(|id| self.shape_with_id(id)).find(|shape| !widest.covers(shape)) {
            Some(other) => Err(Fault::ShapeMismatch(Box::new([widest.clone(), other.clone()]))),
            None => Ok(widest_id),
        }
    }

    fn constants<const N: usize>(&self, nodes: [NodeId; N]) -> Option<[f64; N]> {
        let mut values = [0.0; N];
        for (value, node) in values.iter_mut().zip(nodes) {
            let Op::Constant(bits) = self.op(node) else { return None };
            *value = f64::from_bits(bits);
        }
        Some(values)
    }

    fn shape_id(&mut self, shape: &Shape) -> ShapeId {
        if let Some(&id) = self.shape_ids.get(shape) {
            return id;
        }
        let id = ShapeId(self.shapes.len() as u32);
        self.shapes.push(shape.clone().into());
        self.shape_ids.insert(shape.clone(), id);
        id
    }

    fn intern(&mut self, op: Op, shape: ShapeId) -> Built {
        let hash = self.hasher.hash_one((op, shape));
        if let Some(&id) =
            self.node_ids.find(hash, |id| self.nodes[id.index()].key() == (op, shape))
        {
            return Ok(id);
        }
        if self.nodes.len() == limits::OPERATIONS {
            return Err(Fault::TooLarge);
        }
        let id = NodeId(self.nodes.len() as u32);
        let is_count = match op {
            Op::Counter(_) => true,
            Op::Select(operand, _) => self.is_count(operand),
            _ => false,
        };
        let mut depth = 0;
        let mut timing = Timing { rounds: 0, is_of_each_dispatch: matches!(op, Op::Parameter(_)) };
        for operand in op.operands().iter().map(|operand| &self.nodes[operand.index()]) {
            depth = depth.max(operand.depth + 1);
            timing.rounds = timing.rounds.max(operand.timing.rounds);
            timing.is_of_each_dispatch |= operand.timing.is_of_each_dispatch;
        }
        self.nodes.push(Node { op, shape, is_count, depth, populated: id, timing });
        self.node_ids
            .insert_unique(hash, id, |id| self.hasher.hash_one(self.nodes[id.index()].key()));
        Ok(id)
    }
}

/// Multiplying by the reciprocal of such a number gives the same bits as dividing, and sooner.
fn is_power_of_two(number: f64) -> bool {
    let fraction = number.to_bits() & ((1 << (f64::MANTISSA_DIGITS - 1)) - 1);
    number.is_normal() && fraction == 0
}
