#include "nets/mel.h"

#include <math.h>
#include <stdlib.h>

enum { BINS = MEL_WINDOW / 2 + 1, EDGE = MEL_WINDOW / 2 };

#define LOG_FLOOR (-10.0F)
#define LOG_RANGE 8.0F /* below the loudest */

/* Slaney's scale: linear up to 1 kHz, which is 15 mel, and logarithmic above. */
static double mel_to_hz(double mel)
{
    return mel < 15 ? mel * 200 / 3 : 1000 * pow(6.4, (mel - 15) / 27);
}

bool mel_load(mel_plan *plan, nn_loader *l, int bands, hepta_error *err)
{
    float(*fourier)[2][MEL_WINDOW] = malloc(sizeof *fourier * BINS);
    float(*filters)[BINS][2] = malloc(sizeof *filters * bands);
    bool ok = (fourier && filters) || fail(err, HEPTA_NO_MEMORY, "out of memory for mel filters");

    for (int bin = 0; ok && bin < BINS; bin++)
        for (int t = 0; t < MEL_WINDOW; t++) {
            double turn = 2 * M_PI * t / MEL_WINDOW, hann = 0.5 - 0.5 * cos(turn);
            fourier[bin][0][t] = (float)(hann * cos(turn * bin));
            fourier[bin][1][t] = (float)(hann * sin(turn * bin));
        }

    /* Triangles of equal area, evenly spaced in mel up to half the sampling rate. */
    double step = (15 + 27 * log(MEL_RATE / 2000.0) / log(6.4)) / (bands + 1);
    for (int band = 0; ok && band < bands; band++) {
        double low = mel_to_hz(band * step), top = mel_to_hz((band + 1) * step),
               high = mel_to_hz((band + 2) * step);
        for (int bin = 0; bin < BINS; bin++) {
            double hz = (double)bin * MEL_RATE / MEL_WINDOW;
            double height = fmax(0, fmin((hz - low) / (top - low), (high - hz) / (high - top)));
            filters[band][bin][0] = filters[band][bin][1] = (float)(height * 2 / (high - low));
        }
    }
    if (ok) {
        plan->fourier = nn_make_matrix(l, (float *)fourier, 2 * BINS, MEL_WINDOW, NN_EXACT_PRODUCT);
        plan->filters = nn_make_matrix(l, (float *)filters, bands, 2 * BINS, NN_EXACT_PRODUCT);
    }
    free(fourier);
    free(filters);
    return ok;
}

size_t mel_scratch(const mel_plan *plan, int frames)
{
    int bands = plan->filters.rows;
    return (size_t)frames * (bands > MEL_HOP ? bands : MEL_HOP) + MEL_WINDOW;
}

void mel_compute(const mel_plan *plan, nn_stream *s, const float *pcm, int samples, float gain,
                 int frames, float *features)
{
    /* Frames that see only padding are known without computing. Counts are bucketed. */
    int bands = plan->filters.rows, whole = frames * MEL_HOP;
    int heard = ((samples + EDGE) / MEL_HOP / 192 + 1) * 192;
    heard = heard < frames ? heard : frames;

    /* Frames are centred, and the padded sound is mirrored at both ends. */
    int length = (heard - 1) * MEL_HOP + MEL_WINDOW;
    for (int i = 0; i < length; i++) {
        int at = abs(i - EDGE);
        at = at < whole ? at : 2 * (whole - 1) - at;
        features[i] = at < samples ? pcm[at] * gain : 0;
    }
    int mark = nn_mark(s);
    nn_tensor sound = nn_exact_scratch(s, 1, length);
    nn_tensor powers = nn_exact_scratch(s, heard, 2 * BINS);
    nn_tensor energies = nn_exact_scratch(s, heard, bands);
    nn_upload(s, sound, features);
    nn_linear(s, powers, nn_windows(nn_reshape(sound, length, 1), MEL_WINDOW, MEL_HOP),
              &plan->fourier, (nn_fused){.activation = NN_SQUARE});
    nn_linear(s, energies, powers, &plan->filters, (nn_fused){0});
    nn_download(s, features, energies);
    nn_release(s, mark);

    float loudest = LOG_FLOOR;
    for (int i = 0; i < frames * bands; i++) {
        features[i] = i < heard * bands && features[i] > 1e-10F
                          ? logf(features[i]) * (float)M_LOG10E
                          : LOG_FLOOR;
        loudest = features[i] > loudest ? features[i] : loudest;
    }
    for (int i = 0; i < frames * bands; i++)
        features[i] =
            ((features[i] > loudest - LOG_RANGE ? features[i] : loudest - LOG_RANGE) + 4) / 4;
}
