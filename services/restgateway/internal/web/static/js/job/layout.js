// Places a job's vertices in layers, so that every edge leads forward and passes behind no vertex.
// "Along" is the direction of flow, and "across" is the other.

// The room that an edge takes in a layer that it only passes through.
const laneBreadth = 8;

/**
 * Takes the nodes of a job's plan, and a box's length and breadth with the gaps between boxes.
 * A packed layout centers each layer, which takes the least room across, at the price of more bends.
 * Returns the corner of each box by id, the points of each edge, and the size of the whole.
 */
export function layOut(nodes, { length, breadth, gapAlong, gapAcross, packed }) {
  const edges = nodes.flatMap((node) => (node.inputs ?? []).map((input) => edgeOf(input, node, nodes)));
  const depths = depthsOf(nodes, edges);
  const layers = [];
  const addCell = (depth, size) => {
    const cell = { along: depth * (length + gapAlong), size, before: [] };
    (layers[depth] ??= []).push(cell);
    return cell;
  };
  const cells = new Map(nodes.map(({ id }) => [id, addCell(depths.get(id), breadth)]));
  for (const edge of edges) {
    edge.route = [cells.get(edge.from)];
    for (let depth = depths.get(edge.from) + 1; depth < depths.get(edge.to); depth++) edge.route.push(addCell(depth, laneBreadth));
    edge.route.push(cells.get(edge.to));
    edge.route.slice(1).forEach((cell, i) => cell.before.push(edge.route[i]));
  }
  for (const layer of layers) arrange(layer, gapAcross, packed);

  const all = layers.flat();
  const start = Math.min(...all.map((cell) => cell.middle - cell.size / 2));
  for (const cell of all) cell.middle -= start;
  return {
    corners: new Map([...cells].map(([id, cell]) => [id, { along: cell.along, across: cell.middle - breadth / 2 }])),
    edges: edges.map((edge) => ({ ...edge, points: pointsOf(edge, edges, length, breadth) })),
    along: layers.length * (length + gapAlong) - gapAlong,
    across: Math.max(...all.map((cell) => cell.middle + cell.size / 2)),
  };
}

// An input is a vertex, or a side output of one, such as "payments.errors".
function edgeOf(input, node, nodes) {
  const from = nodes.some(({ id }) => id === input.id) ? input.id : input.id.slice(0, input.id.lastIndexOf("."));
  return { from, to: node.id, side: input.id.slice(from.length + 1), strategy: input.ship_strategy };
}

function depthsOf(nodes, edges) {
  const depths = new Map();
  const depthOf = (id) => {
    if (!depths.has(id)) depths.set(id, Math.max(-1, ...edges.filter((edge) => edge.to === id).map((edge) => depthOf(edge.from))) + 1);
    return depths.get(id);
  };
  for (const { id } of nodes) depthOf(id);
  return depths;
}

// Each cell wants to be level with what feeds it. Those that would overlap make way, and the layer moves back by their mean error.
function arrange(layer, gap, packed) {
  const mean = (values) => values.reduce((sum, value) => sum + value, 0) / (values.length || 1);
  for (const cell of layer) cell.wanted = mean(cell.before.map((earlier) => earlier.middle));
  layer.sort((a, b) => a.wanted - b.wanted);
  let free = -Infinity;
  for (const cell of layer) {
    if (packed) cell.wanted = 0;
    cell.middle = Math.max(cell.wanted, free + cell.size / 2);
    free = cell.middle + cell.size / 2 + gap;
  }
  const drift = mean(layer.map((cell) => cell.middle - cell.wanted));
  for (const cell of layer) cell.middle -= drift;
}

// The points come in pairs, one pair for each gap between layers. The edges into a vertex each get a place of their own.
function pointsOf(edge, edges, length, breadth) {
  const points = edge.route.slice(1).flatMap((cell, i) => [
    { along: edge.route[i].along + length, across: edge.route[i].middle },
    { along: cell.along, across: cell.middle },
  ]);
  const arriving = edges.filter(({ to }) => to === edge.to).sort((a, b) => a.route.at(-2).middle - b.route.at(-2).middle);
  points.at(-1).across += ((arriving.indexOf(edge) + 1) / (arriving.length + 1) - 0.5) * breadth;
  return points;
}
