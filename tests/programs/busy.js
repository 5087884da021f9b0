// Keeps node in generated code for a second of CPU time, however busy the machine is.
function mixBits(value) {
  for (let i = 0; i < 200; i++) value = (Math.imul(value, 31) + i) ^ (value >>> 7);
  return value;
}

function sumTree(depth) {
  return depth === 0 ? mixBits(depth) : (sumTree(depth - 1) + sumTree(depth - 1)) | 0;
}

for (const start = process.cpuUsage(); process.cpuUsage(start).user < 1e6; ) {
  sumTree(10);
  JSON.stringify(Array.from({ length: 200 }, mixBits));
}
