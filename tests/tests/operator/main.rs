//! The operator against a real control plane, under the chart's RBAC and with the policy enforcing.
//!
//! A control plane is slow to start, so scenarios share one. Each is a test of its own, which `main` must list:
//! `#[test]` does nothing here. `cargo test --package plimsoll-tests --test operator drift` runs those with that word.

mod adoption;
mod changes;
mod chart;
mod children;
mod definitions;
mod install;
mod lifecycle;
mod namespaces;
mod network;
mod pipelines;
mod platforms;
mod process;
mod profiles;
mod runs;
mod schedule;
mod stage;
mod tools;
mod traffic;
mod upgrade;
mod waves;

use std::process::ExitCode;

use serde_json::json;

use crate::schedule::{CONTROL_PLANE, Running, Schedule};
use crate::stage::Stage;

/// Pairs each function with its path. Scenarios that take turns get their stage to change, whether or not they need to.
macro_rules! named {
    (turns: $($scenario:path),+ $(,)?) => { &[$((stringify!($scenario), |stage| $scenario(stage))),+] };
    ($($scenario:path),+ $(,)?) => { &[$((stringify!($scenario), $scenario)),+] };
}

fn main() -> ExitCode {
    let mut schedule = Schedule::from_arguments();
    the_chart(&mut schedule);
    agents_and_pipelines(&mut schedule);
    failures_and_profiles(&mut schedule);
    routes_and_policies(&mut schedule);
    whole_fleets(&mut schedule);
    schedule.exit_code()
}

fn the_chart(schedule: &mut Schedule) {
    schedule.alone(
        &["helm"],
        named![
            chart::its_policy_is_what_the_command_prints,
            chart::its_policy_is_optional_and_never_governs_a_system_namespace,
            chart::it_takes_a_resolved_profile_and_no_other,
            chart::its_rights_are_cluster_wide_only_on_request,
            chart::its_rights_are_for_the_kinds_in_use,
            chart::its_rights_to_routes_and_policies_follow_the_profile,
        ],
    );
}

fn start_platform() -> Running {
    let stage = Stage::new(json!({
        "governedNamespaces": ["agents", "factory", "tight"],
        "identity": {"clientId": "00000000-0000-0000-0000-000000000001", "tenantId": "00000000-0000-0000-0000-000000000002"},
        "vault": "agents-vault",
        "traits": {
            "type": {"web": {"chart": {"name": "./web-agent", "values": {"maxUnavailable": 1}}}},
            "account": {"wrong": {"overlay": {"pod": {"serviceAccountName": "default"}}}},
            "patience": {"none": {"overlay": {"workload": {"spec": {"progressDeadlineSeconds": 1}}}}},
        },
    }));
    stage.cluster.add_secret_definitions();
    // A machine that is busy with the scenarios must not cost it the Lease.
    (stage.operator(&["--lease-seconds=120"], &[]), stage)
}

fn agents_and_pipelines(schedule: &mut Schedule) {
    schedule.side_by_side(
        start_platform,
        &[
            named![
                definitions::take_what_render_takes,
                definitions::refuse_what_no_profile_could_allow,
                chart::the_account_has_no_right_to_spare,
                children::are_what_render_prints,
                children::drift_is_repaired,
                children::a_config_change_rolls_the_pods,
                children::leftovers_are_pruned,
                children::files_and_autoscaling_come_and_go,
                children::a_name_that_is_taken_is_left_alone,
                children::replicas_are_left_to_an_autoscaler,
                namespaces::what_is_shared_outlives_the_agents_and_their_mistakes,
                lifecycle::ready_follows_the_rollout,
                lifecycle::a_stalled_rollout_fails,
                lifecycle::a_bad_edit_leaves_the_agent_running,
                lifecycle::an_immutable_field_holds_the_whole_change,
                lifecycle::a_refusal_is_retried,
                lifecycle::the_workload_stops_before_its_config_goes,
                lifecycle::volumes_go_only_if_the_spec_says_so,
                lifecycle::orphans_are_left_running,
                runs::a_schedule_fills_the_history,
                runs::each_request_is_one_run,
                pipelines::own_their_agents_and_sum_them_up,
            ],
            named![
                changes::a_new_port_loses_no_request,
                changes::a_new_type_loses_no_request,
                changes::a_reverted_stateful_agent_recovers,
                changes::a_scaler_may_go_to_zero_and_back,
                changes::a_paused_agent_is_left_alone,
                adoption::restarts_no_pod_that_is_right_already,
                adoption::rolls_what_differs_with_no_gap,
                adoption::says_what_prevents_it,
                tools::helm_waits_until_the_spec_runs,
            ],
        ],
    );
}

/// These stop the operator or change the profile, so they take turns. This cluster has no SecretProviderClass CRD.
fn failures_and_profiles(schedule: &mut Schedule) {
    schedule.in_turn(
        || Stage::new(json!({})),
        named![turns:
            process::a_kill_in_mid_pass_loses_nothing,
            process::a_run_happens_once_wherever_the_kill_falls,
            process::a_restart_writes_nothing,
            profiles::a_change_reaches_every_agent_and_a_bad_one_none,
            profiles::the_profile_names_the_environment_and_gives_defaults,
            namespaces::one_that_is_deleted_goes_and_holds_up_no_other,
            waves::a_new_default_port_never_shuts_a_module_off,
            process::leaders_hand_over,
            process::traces_reach_the_collector,
            process::the_api_server_restarts,
        ],
    );
}

/// These change the profile too. The first needs a cluster without Cilium's definition.
fn routes_and_policies(schedule: &mut Schedule) {
    schedule.in_turn(
        || Stage::new(json!({})),
        named![turns:
            network::no_workload_starts_in_a_cluster_that_lacks_its_kind_of_policy,
            network::a_route_is_made_updated_repaired_and_pruned,
            network::a_network_policy_is_made_updated_and_repaired,
            network::a_cilium_policy_is_made_updated_and_repaired,
            network::turning_it_on_and_off_reaches_all,
            network::an_agent_that_is_cut_off_halts_the_rollout_and_gets_the_revert_at_once,
            network::a_policy_of_the_earlier_provider_halts_the_rollout_until_it_may_be_deleted,
            network::a_route_that_has_lost_its_parent_is_not_left_in_silence,
            network::no_module_gets_its_policy_before_its_links,
        ],
    );
}

/// These count every agent in the cluster, so each has a cluster of its own.
fn whole_fleets(schedule: &mut Schedule) {
    schedule.alone(CONTROL_PLANE, named![waves::a_bad_profile_stops_at_the_first_wave_and_a_good_one_reaches_all]);
    schedule.alone(CONTROL_PLANE, named![platforms::each_agent_gets_its_own_account_and_secret]);
    schedule.alone(
        &[CONTROL_PLANE, &["etcdctl"]].concat(),
        named![
            upgrade::what_67ad7cb_stored_is_taken_over,
            upgrade::what_fa82fd3_stored_is_taken_over,
            upgrade::with_no_registry_in_the_profile_every_agent_is_left_as_it_is
        ],
    );
}
