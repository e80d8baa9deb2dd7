/** A WebGL program with its vertices, which one call draws. */

import { PROGRAMS } from "./shaders.js";

/** @typedef {Record<string, number | number[]>} Uniforms */

export class Layer {
  #count = 0;

  /** @param {WebGLRenderingContext} gl @param {string} name @param {number} mode */
  constructor(gl, name, mode) {
    const { attributes, vertex, fragment } = PROGRAMS[name];
    const declared = Object.entries(attributes).map(
      ([attribute, size]) => `attribute ${size > 1 ? `vec${size}` : "float"} ${attribute};`,
    );
    this.gl = gl;
    this.mode = mode;
    this.sizes = Object.values(attributes);
    this.stride = this.sizes.reduce((sum, size) => sum + size);
    this.buffer = gl.createBuffer();
    this.program = gl.createProgram();
    for (const [kind, source] of /** @type {const} */ ([
      [gl.VERTEX_SHADER, declared.join("") + vertex],
      [gl.FRAGMENT_SHADER, fragment],
    ])) {
      const shader = /** @type {WebGLShader} */ (gl.createShader(kind));
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(this.program, shader);
    }
    for (const [at, attribute] of Object.keys(attributes).entries())
      gl.bindAttribLocation(this.program, at, attribute);
    gl.linkProgram(this.program);
  }

  /** Whether the program compiled and linked. */
  get works() {
    return Boolean(this.gl.getProgramParameter(this.program, this.gl.LINK_STATUS));
  }

  /**
   * Uploads the vertices, and for a mesh the indexes of its triangles.
   * @param {Float32Array} vertices
   * @param {Uint16Array} [triangles]
   */
  fill(vertices, triangles) {
    const { gl } = this;
    gl.bindBuffer(gl.ARRAY_BUFFER, this.buffer);
    gl.bufferData(gl.ARRAY_BUFFER, vertices, gl.STATIC_DRAW);
    this.#count = triangles ? triangles.length : vertices.length / this.stride;
    if (!triangles) return;
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, triangles, gl.STATIC_DRAW);
  }

  /** @param {Uniforms} uniforms */
  draw(uniforms) {
    const { gl, program } = this;
    if (!this.#count) return;
    gl.useProgram(program);
    for (const [name, value] of Object.entries(uniforms)) {
      const place = gl.getUniformLocation(program, name);
      if (typeof value === "number") gl.uniform1f(place, value);
      else if (value.length === 3) gl.uniform3fv(place, value);
      else gl.uniformMatrix3fv(place, false, value);
    }
    gl.bindBuffer(gl.ARRAY_BUFFER, this.buffer);
    let offset = 0;
    for (const [at, size] of this.sizes.entries()) {
      gl.enableVertexAttribArray(at);
      gl.vertexAttribPointer(at, size, gl.FLOAT, false, 4 * this.stride, 4 * offset);
      offset += size;
    }
    if (this.mode === gl.TRIANGLES) gl.drawElements(this.mode, this.#count, gl.UNSIGNED_SHORT, 0);
    else gl.drawArrays(this.mode, 0, this.#count);
    for (const at of this.sizes.keys()) gl.disableVertexAttribArray(at);
  }
}
