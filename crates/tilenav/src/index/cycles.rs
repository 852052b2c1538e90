//! Finds the strongly connected components of a graph (Kosaraju).

/// Calls `join` with pairs of nodes until those of each component are joined. The arcs must be sorted.
pub(super) fn join_cycles(arcs: &[[u32; 2]], mut join: impl FnMut(u32, u32)) {
    let count = arcs.iter().flatten().max().map_or(0, |&last| last as usize + 1);
    let mut reversed: Vec<[u32; 2]> = arcs.iter().map(|&[from, to]| [to, from]).collect();
    reversed.sort_unstable();
    let (mut is_seen, mut finished) = (vec![false; count], Vec::new());
    for arc in arcs {
        descend(arcs, arc[0], &mut is_seen, |node| finished.push(node));
    }
    is_seen.fill(false);
    for &root in finished.iter().rev() {
        descend(&reversed, root, &mut is_seen, |node| join(root, node));
    }
}

/// Visits the unseen nodes that a root leads to, each after all that it leads to itself.
fn descend(arcs: &[[u32; 2]], root: u32, is_seen: &mut [bool], mut finish: impl FnMut(u32)) {
    let mut enter = |node: u32| {
        let is_new = !std::mem::replace(&mut is_seen[node as usize], true);
        is_new.then(|| (node, arcs.partition_point(|arc| arc[0] < node)))
    };
    let mut stack = Vec::from_iter(enter(root));
    while let Some((node, next)) = stack.pop() {
        if let Some(arc) = arcs.get(next).filter(|arc| arc[0] == node) {
            stack.push((node, next + 1));
            stack.extend(enter(arc[1]));
        } else {
            finish(node);
        }
    }
}
