/* Lets a driver go on after the code under test crashes or hangs. */

#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

static sigjmp_buf recovery;

static void recover(int signal) { siglongjmp(recovery, signal); }

static void catch_signals(void) {
  static char stack[1 << 16];
  static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGVTALRM};
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, 0);
  for (unsigned at = 0; at < sizeof signals / sizeof *signals; at++)
    sigaction(signals[at], &(struct sigaction){.sa_handler = recover, .sa_flags = SA_ONSTACK}, 0);
}

/* True at first, and false when it returns again after a crash, or after a second of running. */
#define SURVIVES() (setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_sec = 1}, 0), !sigsetjmp(recovery, 1))
