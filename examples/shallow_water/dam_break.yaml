# A dam breaks over a wet bed: a rarefaction runs upstream and a bore downstream (Stoker 1957).
physics: {equations: shallow_water, g: 9.81}
mesh:
  cells: [256]
  lower: [-1]
  upper: [1]
  boundary: reflect
initial:
  depth: if(x < 0, 1, 0.25)
time: {end: 0.2}
output:
  images:
    - {slice: depth}
