// Encodes a picture in many ways, decodes it in many more, and prints a checksum of each result.

#include "checksum.h"
#include "src/webp/decode.h"
#include "src/webp/encode.h"

enum { WIDTH = 131, HEIGHT = 85 };
static uint8_t pixels[HEIGHT][WIDTH][4];

// Gradients, edges, flat areas and noise. With few colours, the encoder uses a palette.
static void paint(int mask) {
  for (int y = 0; y < HEIGHT; y++)
    for (int x = 0; x < WIDTH; x++) {
      int grain = x > 70 && y < 40 ? noise() & 63 : 0;
      int colours[4] = {2 * x + grain, (x / 9 + y / 7) % 2 ? 230 - grain : 3 * y, x * y / 16, x < 30 ? 255 : x + 2 * y};
      for (int c = 0; c < 4; c++) pixels[y][x][c] = y > 70 ? 200 : colours[c] & mask;
    }
}

// The variants are: as it is, without smoothing the chroma, shrunk, and enlarged.
static void decode(const WebPMemoryWriter *file, WEBP_CSP_MODE mode, int variant) {
  WebPDecoderConfig config;
  REQUIRE(WebPInitDecoderConfig(&config));
  config.output.colorspace = mode;
  config.options.no_fancy_upsampling = variant == 1;
  config.options.dithering_strength = variant == 1 ? 50 : 0;
  config.options.use_scaling = variant >= 2;
  config.options.scaled_width = variant == 2 ? 59 : 170;
  config.options.scaled_height = variant == 2 ? 47 : 101;
  REQUIRE(WebPDecode(file->mem, file->size, &config) == VP8_STATUS_OK);
  WebPYUVABuffer *planes = &config.output.u.YUVA;
  uint32_t sum = WebPIsRGBMode(mode) ? checksum(0, config.output.u.RGBA.rgba, config.output.u.RGBA.size)
                                     : checksum(checksum(0, planes->y, planes->y_size), planes->u, planes->u_size);
  printf("  mode %d, variant %d: %08x\n", mode, variant, sum);
  WebPFreeDecBuffer(&config.output);
}

static void try(int lossless, int method, int quality, int step) {
  WebPConfig config;
  WebPPicture picture;
  WebPMemoryWriter file;
  REQUIRE(WebPConfigInit(&config) && WebPPictureInit(&picture));
  config.lossless = lossless, config.method = method, config.quality = quality;
  config.filter_type = step % 2, config.autofilter = step == 2, config.use_sharp_yuv = step == 3;
  config.alpha_filtering = step % 3, config.near_lossless = step == 1 ? 60 : 100;
  picture.width = WIDTH, picture.height = HEIGHT, picture.use_argb = lossless || step > 1;
  picture.writer = WebPMemoryWrite, picture.custom_ptr = &file;
  WebPMemoryWriterInit(&file);
  REQUIRE((step == 4 ? WebPPictureImportRGB : WebPPictureImportRGBA)(&picture, &pixels[0][0][0], 4 * WIDTH));
  REQUIRE(WebPEncode(&config, &picture));
  printf("lossless %d, method %d: %zu bytes, %08x\n", lossless, method, file.size, checksum(0, file.mem, file.size));
  for (int mode = 0; mode < MODE_LAST; mode++) decode(&file, mode, (mode + step) % 4);
  WebPPictureFree(&picture);
  WebPMemoryWriterClear(&file);
}

int main(void) {
  for (int step = 0; step < 5; step++) {
    paint(step == 2 ? 0xc0 : 0xff);
    try(0, step == 4 ? 6 : step + step / 2, 20 + 18 * step, step);
    try(1, step + 1, 20 + 15 * step, step);
  }
  return 0;
}
