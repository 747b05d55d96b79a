// SHA-256 (FIPS 180-4). Browsers offer their own only over HTTPS or on localhost, and only for a file that is in memory whole.

const chunkSize = 1 << 20; // A multiple of the block's 64 bytes.

const primes = [];
for (let n = 2; primes.length < 64; n++) if (primes.every((prime) => n % prime)) primes.push(n);
const fractionBits = (root) => (root % 1) * 2 ** 32;
const initialState = Int32Array.from(primes.slice(0, 8), (prime) => fractionBits(Math.sqrt(prime)));
const roundConstants = Int32Array.from(primes, (prime) => fractionBits(Math.cbrt(prime)));

/** Returns a file's digest in lower-case hex. */
export async function sha256(file) {
  const state = initialState.slice();
  let offset = 0;
  for (; offset + chunkSize <= file.size; offset += chunkSize) absorb(state, await file.slice(offset, offset + chunkSize).arrayBuffer());

  const rest = new Uint8Array(await file.slice(offset).arrayBuffer());
  const padded = new Uint8Array(Math.ceil((rest.length + 9) / 64) * 64);
  padded.set(rest);
  padded[rest.length] = 0x80;
  new DataView(padded.buffer).setBigUint64(padded.length - 8, BigInt(file.size) * 8n);
  absorb(state, padded.buffer);
  return Array.from(state, (word) => (word >>> 0).toString(16).padStart(8, "0")).join("");
}

const rotate = (word, by) => (word >>> by) | (word << (32 - by));

function absorb(state, buffer) {
  const blocks = new DataView(buffer);
  const schedule = new Int32Array(64);
  for (let start = 0; start < buffer.byteLength; start += 64) {
    for (let i = 0; i < 16; i++) schedule[i] = blocks.getInt32(start + 4 * i);
    for (let i = 16; i < 64; i++) {
      const far = schedule[i - 15];
      const near = schedule[i - 2];
      schedule[i] = schedule[i - 16] + (rotate(far, 7) ^ rotate(far, 18) ^ (far >>> 3)) + schedule[i - 7] + (rotate(near, 17) ^ rotate(near, 19) ^ (near >>> 10));
    }
    let [a, b, c, d, e, f, g, h] = state;
    for (let i = 0; i < 64; i++) {
      const first = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + roundConstants[i] + schedule[i];
      const second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
      h = g;
      g = f;
      f = e;
      e = (d + first) | 0;
      d = c;
      c = b;
      b = a;
      a = (first + second) | 0;
    }
    [a, b, c, d, e, f, g, h].forEach((word, i) => (state[i] += word));
  }
}
