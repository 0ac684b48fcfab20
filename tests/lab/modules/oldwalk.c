// SPDX-License-Identifier: GPL-2.0
/*
 * For the lab guest only, and never part of the wheel.
 *
 * Linux before 5.8 answered a read of cgroup v1's memory.numa_stat by walking every memcg below,
 * dying ones included, without rescheduling. This live patch brings that back on 6.1. It is a
 * re-creation: the function names were chosen to match the old kernel's.
 */
#include <linux/livepatch.h>
#include <linux/memcontrol.h>
#include <linux/module.h>
#include <linux/seq_file.h>

typedef struct mem_cgroup *(*iterator)(struct mem_cgroup *, struct mem_cgroup *, void *);

static unsigned long iter;
module_param(iter, ulong, 0);
MODULE_PARM_DESC(iter, "address of mem_cgroup_iter, which is not exported");

static unsigned int stall_ms;
module_param(stall_ms, uint, 0644);
MODULE_PARM_DESC(stall_ms, "repeat the walk for this long, to stand in for a wider host");

noinline unsigned long mem_cgroup_nr_lru_pages(struct mem_cgroup *memcg)
{
	unsigned long pages = 0;
	enum lru_list lru;
	int node, cpu;

	for_each_node_state(node, N_MEMORY)
		for_each_lru(lru)
			for_each_possible_cpu(cpu)
				pages += per_cpu(memcg->nodeinfo[node]->lruvec_stats_percpu->state[NR_LRU_BASE + lru], cpu);
	return pages;
}

static int memcg_numa_stat_show(struct seq_file *file, void *unused)
{
	struct kernfs_open_file *opened = file->private;
	struct cgroup *cgroup = opened->kn->parent->priv;
	struct mem_cgroup *top = mem_cgroup_from_css(rcu_dereference_raw(cgroup->subsys[memory_cgrp_id]));
	ktime_t until = ktime_add_ms(ktime_get(), stall_ms);
	unsigned long pages;

	do {
		struct mem_cgroup *memcg = NULL;

		pages = 0;
		while ((memcg = ((iterator)iter)(top, memcg, NULL)))
			pages += mem_cgroup_nr_lru_pages(memcg);
	} while (ktime_before(ktime_get(), until));
	seq_printf(file, "hierarchical_total=%lu\n", pages);
	return 0;
}

static struct klp_func functions[] = { { .old_name = "memcg_numa_stat_show", .new_func = memcg_numa_stat_show }, {} };
static struct klp_object objects[] = { { .funcs = functions }, {} };
static struct klp_patch patch = { .mod = THIS_MODULE, .objs = objects };

static int oldwalk_init(void)
{
	return iter ? klp_enable_patch(&patch) : -EINVAL;
}

module_init(oldwalk_init);
MODULE_LICENSE("GPL");
MODULE_INFO(livepatch, "Y");
