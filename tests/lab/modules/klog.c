// SPDX-License-Identifier: GPL-2.0
/*
 * For the lab guest only, and never part of the wheel.
 *
 * QEMU has no ENA device, and zhtop believes only log records with the kernel's facility.
 * Each write to /sys/module/klog/parameters/line is printed as the kernel's own.
 */
#include <linux/module.h>

static int print_line(const char *line, const struct kernel_param *unused)
{
	pr_err("%.*s\n", (int)strcspn(line, "\n"), line);
	return 0;
}

static const struct kernel_param_ops line_ops = { .set = print_line };
module_param_cb(line, &line_ops, NULL, 0200);
MODULE_LICENSE("GPL");
