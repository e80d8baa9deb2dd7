/** The four programs that draw the brain, in the GLSL of WebGL 1. Colours are premultiplied. */

const VIEW = `
  uniform mat3 turn;
  uniform vec3 lens; // The scale across and up, and pixels to a point.
  uniform float now;
  // 1 at the side that faces the viewer, and 0 at the far one.
  float nearness(vec3 place) { return smoothstep(-0.45, 0.35, (turn * place).z); }
  vec4 project(vec3 place) {
    vec3 seen = turn * (place + vec3(0.0, 0.08, 0.0));
    return vec4(seen.xy * lens.xy, -seen.z * 0.4, 1.0 - seen.z * 0.22);
  }
  // A synapse dips toward the middle.
  vec3 along(vec3 from, vec3 to, float share) {
    float dip = min(distance(from, to) * 0.55, 0.55) * 4.0 * share * (1.0 - share);
    return mix(from, to, share) * (1.0 - dip * 0.6);
  }`;
const LOOK = `
  precision mediump float;
  uniform vec3 tissue;
  uniform float dark;`;
const DOT = `
  varying vec4 tint; varying float halo;
  void main() {
    float away = length(gl_PointCoord - 0.5) * 2.0;
    float core = 1.0 - smoothstep(0.28, 0.4, away);
    float alpha = tint.a * max(core, halo * pow(max(1.0 - away, 0.0), 2.0));
    gl_FragColor = vec4(tint.rgb * alpha, alpha * (1.0 - dark * (1.0 - core)));
  }`;

/** @type {Record<string, {attributes: Record<string, number>, vertex: string, fragment: string}>} */
export const PROGRAMS = {
  surface: {
    attributes: { place: 3, normal: 3, wave: 1 },
    vertex: `${VIEW}
      varying vec3 facing; varying float fold;
      void main() { facing = turn * normal; fold = wave; gl_Position = project(place); }`,
    fragment: `${LOOK}
      varying vec3 facing; varying float fold;
      void main() {
        vec3 normal = normalize(facing);
        float rim = pow(1.0 - abs(normal.z), 2.0);
        float lit = max(dot(normal, normalize(vec3(-0.4, 0.7, 0.6))), 0.0);
        float furrow = 1.0 - smoothstep(0.0, 0.42, abs(fold));
        float onDark = (0.07 + 0.2 * lit * lit + 0.42 * rim) * (1.0 - 0.85 * furrow);
        float onLight = 0.05 + 0.17 * (1.0 - lit) + 0.22 * rim + 0.26 * furrow * furrow;
        float alpha = mix(onLight, onDark, dark);
        gl_FragColor = vec4(tissue * alpha, alpha);
      }`,
  },
  synapses: {
    attributes: { from: 3, to: 3, share: 1, colour: 4 },
    vertex: `${VIEW}
      uniform float calm;
      varying vec4 tint;
      void main() {
        vec3 place = along(from, to, share);
        tint = vec4(colour.rgb, calm * colour.a * (0.3 + 0.7 * nearness(place)));
        gl_Position = project(place);
      }`,
    fragment: `${LOOK}
      varying vec4 tint;
      void main() { gl_FragColor = vec4(tint.rgb * tint.a, tint.a); }`,
  },
  notes: {
    attributes: { place: 3, colour: 3, size: 1, presence: 1, firedAt: 1, force: 1 },
    vertex: `${VIEW}
      uniform vec3 spark;
      varying vec4 tint; varying float halo;
      void main() {
        float since = now - firedAt;
        float fire = since < 0.0 ? 0.0 : force * min(since * 10.0 + 0.2, 1.0) * (1.0 - smoothstep(0.6, 3.0, since));
        float seen = presence * (0.3 + 0.7 * nearness(place));
        tint = vec4(mix(colour, spark, min(fire * 2.0, 1.0)), min(seen + fire, 1.0));
        halo = 0.35 + fire;
        gl_PointSize = (size + 34.0 * fire) * lens.z;
        gl_Position = project(place);
      }`,
    fragment: LOOK + DOT,
  },
  signals: {
    attributes: { from: 3, to: 3, startsAt: 1, share: 1 },
    vertex: `${VIEW}
      uniform vec3 spark;
      uniform float hop;
      varying vec4 tint; varying float halo;
      void main() {
        // Each bead of the way lights up as the signal passes it, and then dies down.
        float since = now - startsAt - share * hop;
        float light = since < 0.0 ? 0.0 : 0.75 * exp(-since * 9.0) + 0.35 * (1.0 - smoothstep(1.0, 2.6, since));
        tint = vec4(spark, min(light * 1.6, 1.0));
        halo = 0.7;
        gl_PointSize = (7.0 + 14.0 * light) * lens.z;
        gl_Position = project(along(from, to, share));
      }`,
    fragment: LOOK + DOT,
  },
};
