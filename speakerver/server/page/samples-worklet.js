// Hands the microphone's samples to the page, from the browser's audio thread.

const CHUNK_SAMPLES = 4096;

registerProcessor(
  "samples",
  class extends AudioWorkletProcessor {
    samples = [];

    process([[channel]]) {
      this.samples.push(...(channel ?? []));
      if (this.samples.length >= CHUNK_SAMPLES) this.port.postMessage(new Float32Array(this.samples.splice(0)));
      return true;
    }
  },
);
