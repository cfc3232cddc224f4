#include "media/bmp.h"

#include <libavcodec/avcodec.h>
#include <libavutil/intreadwrite.h>
#include <libswscale/swscale.h>
#include <math.h>

enum { OLD_HEADER = 12, SHORTEST = 26 };

bool bmp_measure(const uint8_t *bytes, size_t size, double *width, double *height)
{
    if (size < SHORTEST || memcmp(bytes, "BM", 2) != 0 || AV_RL32(bytes + 14) > 255)
        return false;
    bool old = AV_RL32(bytes + 14) == OLD_HEADER;
    *width = old ? AV_RL16(bytes + 18) : fabs((double)(int32_t)AV_RL32(bytes + 18));
    *height = old ? AV_RL16(bytes + 20) : fabs((double)(int32_t)AV_RL32(bytes + 22));
    return true;
}

static bool to_rgba(const AVFrame *from, picture *out, hepta_error *err)
{
    /* The converter may write past a row's end, so it gets a padded frame of its own. */
    AVFrame *to = av_frame_alloc();
    struct SwsContext *converter =
        sws_getContext(from->width, from->height, from->format, from->width, from->height,
                       AV_PIX_FMT_RGBA, SWS_POINT, NULL, NULL, NULL);
    bool ok = (to && converter && sws_scale_frame(converter, to, from) >= 0) ||
              fail(err, HEPTA_BAD_INPUT, "cannot convert its colours; save it as PNG");
    ok = ok && picture_make(out, from->width, from->height, 4, err);
    for (int y = 0; ok && y < out->height; y++)
        memcpy(picture_row(out, y), to->data[0] + (ptrdiff_t)y * to->linesize[0],
               (size_t)out->width * 4);
    sws_freeContext(converter);
    av_frame_free(&to);
    return ok;
}

bool bmp_decode(const uint8_t *bytes, size_t size, picture *out, hepta_error *err)
{
    av_log_set_level(AV_LOG_QUIET);
    const AVCodec *codec = avcodec_find_decoder(AV_CODEC_ID_BMP);
    AVCodecContext *decoder = avcodec_alloc_context3(codec);
    AVPacket *packet = av_packet_alloc();
    AVFrame *frame = av_frame_alloc();
    bool ok = decoder && packet && frame && size < INT_MAX && av_new_packet(packet, (int)size) == 0;
    if (ok) {
        memcpy(packet->data, bytes, size);
        ok = avcodec_open2(decoder, codec, NULL) == 0 &&
             avcodec_send_packet(decoder, packet) == 0 &&
             avcodec_receive_frame(decoder, frame) == 0;
    }
    ok = ok ? to_rgba(frame, out, err)
            : fail(err, HEPTA_BAD_INPUT, "the BMP file is damaged or cut short; get another copy");
    av_frame_free(&frame);
    av_packet_free(&packet);
    avcodec_free_context(&decoder);
    return ok;
}
