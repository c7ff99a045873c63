//! Bounds of whole branches of the hierarchy, so that one test culls all their draws.
//!
//! Single draws are left to the renderer, which tests them on all cores.

use core::ops::Range;

use smalti_protocol::pack::Pack;
use smalti_render::{Arena, Bounds, Frustum};

use crate::draws::Draws;
use crate::hierarchy::Hierarchy;
use crate::{bytes_for, collect};

/// A branch with fewer draws is not worth a test on the one core that builds the list.
const DRAWS_WORTH_A_TEST: usize = 16;

/// A node with all its descendants. Depth-first order makes their draws one run.
struct Branch {
    /// The node after its last descendant.
    end: usize,
    draws: Range<usize>,
    /// Its own draws end here, and those of its descendants begin.
    own_end: usize,
    own_bounds: Bounds,
    bounds: Bounds,
}

/// The branch of every node, and which of them are tested.
pub(crate) struct Groups<'m> {
    branches: &'m mut [Branch],
    tested: &'m [u32],
}

impl<'m> Groups<'m> {
    pub fn bytes_needed(pack: &Pack) -> u64 {
        let nodes = pack.tables().nodes.len() as u64;
        bytes_for::<Branch>(nodes) + bytes_for::<u32>(nodes)
    }

    pub fn new(pack: &Pack, arena: &mut Arena<'m>) -> Option<Self> {
        let nodes = pack.tables().nodes;
        let leaves = nodes.iter().enumerate().scan(0, |next_draw, (index, node)| {
            let draws = *next_draw..*next_draw + node.primitives.len as usize;
            *next_draw = draws.end;
            Some(Branch { end: index + 1, own_end: draws.end, draws, own_bounds: Bounds::EMPTY, bounds: Bounds::EMPTY })
        });
        let branches = collect(arena, nodes.len(), leaves)?;
        for (index, node) in nodes.iter().enumerate().rev() {
            let (end, draws_end) = (branches[index].end, branches[index].draws.end);
            if let Some(parent) = branches.get_mut(node.parent as usize) {
                (parent.end, parent.draws.end) = (parent.end.max(end), parent.draws.end.max(draws_end));
            }
        }
        // Along a chain of nodes with the same draws, only the first is tested.
        let is_tested = |&index: &u32| {
            let (draws, parent) = (&branches[index as usize].draws, nodes[index as usize].parent);
            draws.len() >= DRAWS_WORTH_A_TEST && branches.get(parent as usize).is_none_or(|it| it.draws != *draws)
        };
        let tested = || (0..nodes.len() as u32).filter(is_tested);
        let tested = collect(arena, tested().count(), tested())?;
        Some(Self { branches, tested })
    }

    /// Brings the bounds up to date after `draws` have followed the nodes that moved.
    pub fn follow(&mut self, hierarchy: &Hierarchy, draws: &Draws) {
        if self.tested.is_empty() {
            return;
        }
        for (index, branch) in (0..).zip(&mut *self.branches) {
            if hierarchy.has_moved(index) {
                branch.own_bounds = draws.bounds(branch.draws.start..branch.own_end);
            }
            branch.bounds = branch.own_bounds;
        }
        for (index, node) in hierarchy.pack.tables().nodes.iter().enumerate().rev() {
            let bounds = self.branches[index].bounds;
            if let Some(parent) = self.branches.get_mut(node.parent as usize) {
                parent.bounds = parent.bounds.union(bounds);
            }
        }
    }

    /// The runs of draws that lie wholly outside `frustum`, in order and apart.
    pub fn hidden(&self, frustum: &Frustum) -> impl Iterator<Item = Range<usize>> {
        let mut next_node = 0;
        self.tested.iter().filter_map(move |&index| {
            let branch = &self.branches[index as usize];
            (index as usize >= next_node && !frustum.touches(&branch.bounds)).then(|| {
                next_node = branch.end;
                branch.draws.clone()
            })
        })
    }
}
