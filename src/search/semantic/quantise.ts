/** One byte for each dimension. The scale is dropped, which a cosine does not need. */
export function toBytes(vector: readonly number[]): Int8Array {
  const largest = vector.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
  return Int8Array.from(vector, (value) => Math.round((127 * value) / largest));
}

/** `key`, followed by the sign bit of each dimension. */
export function toSigns(key: number, vector: Int8Array): Int32Array {
  const signs = new Int32Array(1 + Math.ceil(vector.length / 32));
  signs[0] = key;
  vector.forEach((value, at) => {
    if (value > 0) signs[1 + (at >> 5)] = (signs[1 + (at >> 5)] as number) | (1 << (at & 31));
  });
  return signs;
}

/** How many signs differ between `query` and each of the rows that are laid end to end. */
export function signDistances(query: Int32Array, rows: Int32Array): Uint16Array {
  const width = query.length;
  const distances = new Uint16Array(rows.length / width);
  for (let row = 0; row < distances.length; row++) {
    let distance = 0;
    for (let at = 1; at < width; at++) {
      let bits = (query[at] as number) ^ (rows[row * width + at] as number);
      bits -= (bits >>> 1) & 0x55555555;
      bits = (bits & 0x33333333) + ((bits >>> 2) & 0x33333333);
      distance += Math.imul((bits + (bits >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
    }
    distances[row] = distance;
  }
  return distances;
}

export function cosine(a: Int8Array, b: Int8Array): number {
  let product = 0;
  let squaresOfA = 0;
  let squaresOfB = 0;
  for (let at = 0; at < a.length; at++) {
    const x = a[at] as number;
    const y = b[at] as number;
    product += x * y;
    squaresOfA += x * x;
    squaresOfB += y * y;
  }
  return product / (Math.sqrt(squaresOfA * squaresOfB) || 1);
}

export const signedBytes = (blob: Uint8Array): Int8Array => new Int8Array(blob.buffer, blob.byteOffset, blob.length);
