/* Makes the faults and loads that a shell would be too slow for. Refuses to run outside the lab guest. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char buffer[1 << 16];

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static int must_open(const char *path, int flags)
{
	int fd = open(path, flags, 0600);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static void enter(const char *cgroup)
{
	char path[512];

	snprintf(path, sizeof path, "%s/cgroup.procs", cgroup);
	int fd = must_open(path, O_WRONLY);
	if (write(fd, "0", 1) < 0)
		err(1, "%s", path);
	close(fd);
}

/* leak PARENT HOME COUNT FILE: each removed cgroup stays charged with one page of FILE. */
static void leak(char **arg)
{
	int pins = must_open(arg[3], O_WRONLY | O_CREAT | O_APPEND);
	char path[256], previous[256] = "";

	for (int made = 0; made < atoi(arg[2]); made++) {
		snprintf(path, sizeof path, "%s/bulk%d", arg[0], made);
		if (mkdir(path, 0755))
			err(1, "%s", path);
		enter(path);
		if (write(pins, buffer, 4096) < 0 || (*previous && rmdir(previous)))
			err(1, "leak");
		strcpy(previous, path);
	}
	enter(arg[1]);
	rmdir(previous);
}

/* read FILE PAUSE_MS TIMES [MAPPED]: mapping MAPPED first gives each dying memcg statistics to flush. */
static void reader(char **arg)
{
	for (int round = 0; round < atoi(arg[2]); round++) {
		if (arg[3]) {
			int fd = must_open(arg[3], O_RDONLY);
			off_t size = lseek(fd, 0, SEEK_END);

			munmap(mmap(NULL, size, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0), size);
			close(fd);
		}
		int fd = must_open(arg[0], O_RDONLY);
		while (read(fd, buffer, sizeof buffer) > 0)
			;
		close(fd);
		usleep(atoi(arg[1]) * 1000);
	}
}

/* spin KERNEL_PERCENT: alternates between user space and the kernel in stretches of random length. */
static void spin(char **arg)
{
	int zero = must_open("/dev/zero", O_RDONLY);

	for (;;) {
		double until = now() + 0.002 * drand48();

		if (100 * drand48() < atoi(arg[0]))
			while (now() < until && read(zero, buffer, sizeof buffer) > 0)
				;
		else
			while (now() < until)
				for (volatile int count = 0; count < 20000; count++)
					;
	}
}

static void yield(char **arg)
{
	for (;;)
		sched_yield();
}

/* faults MEGABYTES PAUSE_MS */
static void faults(char **arg)
{
	for (size_t size = atol(arg[0]) << 20;; usleep(atoi(arg[1]) * 1000)) {
		char *pages = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		madvise(pages, size, MADV_NOHUGEPAGE);
		madvise(pages, size, MADV_POPULATE_WRITE);
		munmap(pages, size);
	}
}

/* send ADDRESS PAUSE_US: several sockets, so that no one socket's buffer holds the queue back. */
static void sender(char **arg)
{
	struct sockaddr_in to = { AF_INET, htons(9), { inet_addr(arg[0]) } };
	int sockets[16];

	for (int index = 0; index < 16; index++)
		sockets[index] = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
	for (;; usleep(atoi(arg[1])))
		for (int index = 0; index < 16; index++)
			sendto(sockets[index], buffer, 100, 0, (struct sockaddr *)&to, sizeof to);
}

static void forks(char **arg)
{
	for (;; wait(NULL))
		if (!fork())
			_exit(0);
}

/* churn PARENT */
static void churn(char **arg)
{
	char path[256];

	for (unsigned made = 0;; made++) {
		snprintf(path, sizeof path, "%s/churn%u", arg[0], made);
		mkdir(path, 0755);
		rmdir(path);
	}
}

int main(int count, char **arg)
{
	static const struct { const char *name; int arguments; void (*run)(char **); } commands[] = {
		{ "leak", 4, leak }, { "read", 3, reader }, { "spin", 1, spin }, { "yield", 0, yield },
		{ "faults", 2, faults }, { "send", 2, sender }, { "forks", 0, forks }, { "churn", 1, churn },
	};

	if (gethostname(buffer, 64) || strcmp(buffer, "labguest"))
		errx(2, "this runs only in the lab guest");
	for (size_t index = 0; index < sizeof commands / sizeof *commands; index++)
		if (count >= 2 + commands[index].arguments && !strcmp(arg[1], commands[index].name)) {
			commands[index].run(arg + 2);
			return 0;
		}
	errx(2, "unknown command or too few arguments");
}
