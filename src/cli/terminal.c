/* Messages, the progress bar and signals. There is one terminal, so this file has the program's
 * only mutable globals. */
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/cli.h"

enum { BAR = 24, REDRAW_US = 100000 };

static volatile sig_atomic_t interrupted;

static struct {
    bool quiet, bars, drawn;
    guint job; /* a hash of what the bar is for */
    int64_t begun_us, drawn_us;
    double done_at_start;
} screen;

static void on_signal(int number)
{
    interrupted = 1;
}

void terminal_init(void)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    signal(SIGXFSZ, SIG_IGN); /* a write past the file size limit then fails like any other */
    screen.bars = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

void terminal_set_quiet(void)
{
    screen.quiet = true;
    screen.bars = false;
}

bool terminal_interrupted(void)
{
    return interrupted;
}

void terminal_hide_progress(void)
{
    if (screen.drawn)
        fputs("\r\033[K", stderr);
    screen.drawn = false;
}

static void draw(const char *what, double done, double total, double elapsed_s)
{
    g_autoptr(GString) line = g_string_new(NULL);
    if (total > 0) {
        double share = CLAMP(done / total, 0, 1), gained = done - screen.done_at_start;
        g_string_append_c(line, '[');
        for (int i = 0; i < BAR; i++)
            g_string_append_c(line, i < share * BAR ? '#' : '-');
        g_string_append_printf(line, "] %3d%% ", (int)(100 * share));
        if (elapsed_s > 2 && gained > 0) {
            long left_s = (long)MIN(elapsed_s * (total - done) / gained, 1e7);
            g_string_append_printf(line, "%ld:%02ld left  ", left_s / 60, left_s % 60);
        }
    }
    text_append_line(line, what);
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    fprintf(stderr, "\r%.*s\033[K", (size.ws_col ? size.ws_col : 80) - 1, line->str);
    screen.drawn = true;
}

static bool on_progress(void *user, const char *what, double done, double total)
{
    int64_t now_us = g_get_monotonic_time();
    if (screen.job != g_str_hash(what)) {
        screen.job = g_str_hash(what);
        screen.begun_us = now_us;
        screen.done_at_start = done;
    }
    if (screen.bars && *what && now_us - screen.drawn_us >= REDRAW_US) {
        draw(what, done, total, (double)(now_us - screen.begun_us) / G_USEC_PER_SEC);
        screen.drawn_us = now_us;
    }
    return !interrupted;
}

const hepta_progress terminal_progress = {on_progress, NULL};

G_GNUC_PRINTF(1, 0) static void say(const char *format, va_list args)
{
    g_autofree char *message = g_strdup_vprintf(format, args);
    g_autoptr(GString) line = g_string_new("hepta: ");
    text_append_line(line, message);
    terminal_hide_progress();
    fprintf(stderr, "%s\n", line->str);
}

void terminal_note(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (!screen.quiet)
        say(format, args);
    va_end(args);
}

void terminal_problem(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say(format, args);
    va_end(args);
}

bool terminal_print(const char *text, hepta_error *err)
{
    terminal_hide_progress();
    return file_write_all(STDOUT_FILENO, "standard output", text, strlen(text), err);
}

bool terminal_report(const hepta_report *report, bool as_json, hepta_error *err)
{
    return as_json ? terminal_print(report->json, err) && terminal_print("\n", err)
                   : terminal_print(report->text, err);
}

hepta_model *terminal_open_model(const hepta_task *task, const GArray *settings, hepta_error *err)
{
    hepta_model *model =
        hepta_model_open(task, (hepta_setting *)settings->data, &terminal_progress, err);
    if (model && *hepta_model_device(model)->notice)
        terminal_problem("%s", hepta_model_device(model)->notice);
    return model;
}
