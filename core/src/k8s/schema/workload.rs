//! What each kind of workload asks of its spec.

use super::Checker;
use super::constraints::pods;
use crate::k8s::{Kind, cron};
use crate::syntax::Node;

impl<'t> Checker<'_, 't> {
    pub(super) fn workload_relations(&mut self, name: &str, node: Node<'t>) {
        match name {
            "DeploymentSpec" | "StatefulSetSpec" | "DaemonSetSpec" | "ReplicaSetSpec" | "ReplicationControllerSpec" => {
                self.controller(node);
            }
            "DeploymentStrategy" if node.get("type").text() == "Recreate" => {
                self.forbid(node.get("rollingUpdate"), "with the type `Recreate`");
            }
            "StatefulSetUpdateStrategy" if node.get("type").text() == "OnDelete" => {
                self.forbid(node.get("rollingUpdate"), "with the type `OnDelete`");
            }
            "RollingUpdateDeployment" => self.rolling_update(node, 25, 25),
            "RollingUpdateDaemonSet" if node.parent().get("type").text() != "OnDelete" => {
                self.rolling_update(node, 0, 1);
            }
            "JobSpec" => self.job(node),
            "PodFailurePolicyRule" => {
                let has_conditions = !node.get("onPodConditions").is_empty();
                let help = "set exactly one of `onExitCodes` or `onPodConditions`";
                self.require(node.get("onExitCodes").exists() != has_conditions, node, "needs one choice", help);
            }
            "PodFailurePolicyOnExitCodesRequirement" => {
                let codes: Vec<_> = node.get("values").items().filter_map(|code| code.int()).collect();
                let is_valid =
                    codes.is_sorted_by(|a, b| a < b) && !(node.get("operator").text() == "In" && codes.contains(&0));
                self.require(
                    is_valid,
                    node.get("values"),
                    "is not valid",
                    "list each code once, in rising order, and no 0 with `In`",
                );
            }
            "CronJobSpec" => {
                let (schedule, zone) = (node.get("schedule"), node.get("timeZone"));
                if let Err(reason) = cron::describe_schedule(schedule.text_or("@daily")) {
                    self.report(schedule, "the schedule is not valid", reason.to_string());
                }
                self.require(
                    !zone.exists() || cron::is_time_zone(zone.text()),
                    zone,
                    "is not valid",
                    "use an IANA name such as `Europe/Amsterdam`",
                );
            }
            _ => {}
        }
    }

    fn controller(&mut self, spec: Node<'t>) {
        let (selector, labels, pod) =
            (spec.get("selector"), spec.at("template.metadata.labels"), spec.at("template.spec"));
        if self.kind != Some(Kind::ReplicationController) {
            self.selects(selector, selector.get("matchLabels"), labels);
        } else if selector.is_empty() {
            self.require(!labels.is_empty(), selector, "is required", "add it, or label the pod template");
        } else {
            self.selects(selector, selector, labels);
        }
        let policy = pod.get("restartPolicy");
        self.require(
            policy.text_or("Always") == "Always",
            policy,
            "must be `Always` here",
            "remove it, or make this a Job",
        );
        self.forbid(pod.get("activeDeadlineSeconds"), "in pods that are replaced");
        if self.kind == Some(Kind::Deployment) {
            let (deadline, ready) =
                (spec.get("progressDeadlineSeconds"), spec.get("minReadySeconds").int().unwrap_or(0));
            self.require(deadline.int().unwrap_or(600) > ready, deadline, "is not above `minReadySeconds`", "raise it");
        }
    }

    fn rolling_update(&mut self, update: Node<'t>, default_surge: i64, default_unavailable: i64) {
        let (surge, unavailable) = (update.get("maxSurge"), update.get("maxUnavailable"));
        let is_daemon_set = self.kind == Some(Kind::DaemonSet);
        for limit in [unavailable].into_iter().chain(is_daemon_set.then_some(surge)) {
            self.require(!limit.text().ends_with('%') || pods(limit) <= Some(100), limit, "is above 100%", "lower it");
        }
        match (pods(surge).unwrap_or(default_surge), pods(unavailable).unwrap_or(default_unavailable)) {
            (0, 0) => self.require(
                false,
                unavailable,
                "and `maxSurge` are both zero",
                "raise one, or no pod is ever replaced",
            ),
            (1.., 1..) if is_daemon_set => {
                self.require(false, surge, "and `maxUnavailable` are both above zero", "set one of them to 0");
            }
            _ => {}
        }
    }

    fn job(&mut self, spec: Node<'t>) {
        let (policy, selector) = (spec.at("template.spec.restartPolicy"), spec.get("selector"));
        if spec.at("template.spec").exists() {
            self.require(
                matches!(policy.text(), "OnFailure" | "Never"),
                policy,
                "of a Job must be `Never` or `OnFailure`",
                "set one of those",
            );
        }
        if spec.get("podFailurePolicy").exists() {
            self.require(policy.text() == "Never", policy, "must be `Never` with a `podFailurePolicy`", "change it");
        }
        if spec.get("completionMode").text() == "Indexed" {
            let completions = spec.get("completions");
            self.require(
                completions.exists() || !spec.get("parallelism").exists(),
                completions,
                "is required for an indexed Job",
                "add it",
            );
        } else {
            ["backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"]
                .into_iter()
                .for_each(|key| self.forbid(spec.get(key), "unless the Job is indexed"));
        }
        if self.kind == Some(Kind::CronJob) {
            self.forbid(selector, "in a CronJob");
            self.require(
                !spec.get("manualSelector").is_true(),
                spec.get("manualSelector"),
                "is not allowed in a CronJob",
                "remove it",
            );
        } else if spec.get("manualSelector").is_true() {
            self.require(selector.exists(), selector, "is required with `manualSelector`", "add it");
            self.selects(selector, selector.get("matchLabels"), spec.at("template.metadata.labels"));
        } else if !selector.is_empty() && !self.is_stored() {
            self.forbid(selector, "without `manualSelector`");
        }
    }
}
