// Encodes and decodes a sound in each of Opus's modes, and prints a checksum of each result.

#include "checksum.h"
#include "opus.h"

enum { FRAMES = 25, LONGEST_FRAME = 2880 };

// A buzz whose pitch glides, as a voice's does, with bursts of noise.
static opus_int16 sample(int time, int channel, int rate) {
  int64_t phase = (int64_t)time * (140 + 30 * channel + time * 60 / rate) * 16384 / rate;
  return (phase % 16384) - 8192 + (time * 9 / rate % 3 == 2 ? (int)(noise() % 12000) - 6000 : (int)(noise() % 200));
}

static void try(int application, int rate, int channels, int bitrate, int complexity, int length) {
  static opus_int16 sound[2 * LONGEST_FRAME];
  unsigned char packet[1500];
  OpusEncoder *encoder = opus_encoder_create(rate, channels, application, NULL);
  OpusDecoder *decoder = opus_decoder_create(rate, channels, NULL);
  REQUIRE(encoder && decoder);
  opus_encoder_ctl(encoder, OPUS_SET_BITRATE(bitrate));
  opus_encoder_ctl(encoder, OPUS_SET_COMPLEXITY(complexity));
  uint32_t coded = 0, decoded = 0;
  for (int frame = 0; frame < FRAMES; frame++) {
    for (int i = 0; i < length * channels; i++) sound[i] = sample(frame * length + i / channels, i % channels, rate);
    int size = opus_encode(encoder, sound, length, packet, sizeof packet);
    REQUIRE(size > 0);
    coded = checksum(coded, packet, size);
    // The decoder has to conceal a packet that is lost.
    REQUIRE(opus_decode(decoder, frame % 11 == 10 ? NULL : packet, size, sound, length, 0) == length);
    decoded = checksum(decoded, sound, length * channels * sizeof *sound);
  }
  printf("%d Hz, %d bit/s, complexity %d: %08x %08x\n", rate, bitrate, complexity, coded, decoded);
  opus_encoder_destroy(encoder);
  opus_decoder_destroy(decoder);
}

int main(void) {
  for (int complexity = 0; complexity <= 10; complexity += 5) {
    try(OPUS_APPLICATION_VOIP, 8000, 1, 8000, complexity, 320);
    try(OPUS_APPLICATION_VOIP, 16000, 2, 24000, complexity, 320);
    try(OPUS_APPLICATION_VOIP, 48000, 1, 28000, complexity, 960);
    try(OPUS_APPLICATION_AUDIO, 48000, 2, 96000, complexity, 960);
    try(OPUS_APPLICATION_RESTRICTED_LOWDELAY, 48000, 1, 64000, complexity, 240);
  }
  return 0;
}
