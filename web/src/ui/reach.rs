//! What an agent can reach, as a tree of lists. It wraps at any width, and a screen reader reads it as it stands.

use plimsoll_core::outline::{OutsideLimit, ReachEnd, ReachOutline};
use yew::prelude::*;

use super::widgets::prose;

/// The tone of a badge, its words, and what they mean.
pub fn in_words(enforcement: OutsideLimit) -> (&'static str, &'static str, &'static str) {
    match enforcement {
        OutsideLimit::HostNames => (
            "ok",
            "Enforced by host name",
            "Outside the cluster, the network lets it reach only the hosts and addresses that are named.",
        ),
        OutsideLimit::Closed => (
            "ok",
            "Enforced",
            "Outside the cluster, the network lets it reach nothing but the addresses that a policy lists.",
        ),
        OutsideLimit::Ports => (
            "warning",
            "Enforced by port only",
            "Host names are not enforced: on a port that is open, it can reach any outside host.",
        ),
        OutsideLimit::Open => {
            ("warning", "Not enforced", "Despite its policies, it can reach any outside host on any port.")
        }
        OutsideLimit::NoPolicy => (
            "",
            "Not enforced",
            "No network policy here limits it, so it can reach more than this. `network` in the profile gives each Agent one.",
        ),
        OutsideLimit::Unknown => {
            ("", "Enforcement unknown", "A policy may apply to it whose effect the files do not tell.")
        }
    }
}

/// A long address breaks after a dot or a slash, rather than within a label.
fn breakable(address: &str) -> Html {
    address.split_inclusive(['.', '/']).map(|piece| html!(<>{piece}<wbr /></>)).collect()
}

fn group(title: &str, ends: &[ReachEnd], enforcement: OutsideLimit) -> Html {
    let card = |end: &ReachEnd| {
        let is_loose = end.is_loose(enforcement);
        html! {
            <li class={classes!("end", is_loose.then_some("loose"), end.is_blocked.then_some("error"))}>
                if !end.caption.is_empty() { <span>{&end.caption}<span class="unseen-text">{": "}</span></span> }
                <code>{breakable(&end.address)}</code>
                if end.is_blocked {
                    <b>{" Blocked by a policy"}</b>
                } else if is_loose && enforcement == OutsideLimit::Ports {
                    <span>{" by port only"}</span>
                }
            </li>
        }
    };
    html! {
        if !ends.is_empty() {
            <li><h3>{title}</h3><ul class="ends" aria-label={title.to_owned()}>{for ends.iter().map(card)}</ul></li>
        }
    }
}

pub fn reach(name: &str, outline: &ReachOutline) -> Html {
    let ReachOutline { routes, tools, hosts, platform, undeclared, enforcement, policies } = outline;
    let (title, (tone, level, meaning)) = (format!("What {name} can reach"), in_words(*enforcement));
    let route = |end: &ReachEnd| html!(<li class="end"><span>{&end.caption}<span class="unseen-text">{": "}</span></span><code>{breakable(&end.address)}</code></li>);
    let policies: Vec<_> = policies.iter().map(|policy| format!("`{policy}`")).collect();
    html! {
        <div class="reach" role="group" aria-label={title.clone()}>
            <div class="line"><h2>{title}</h2><span class={classes!("badge", tone)}>{level}</span></div>
            <p class="help">{prose(meaning)}if !policies.is_empty() { {prose(&format!(" See {}.", policies.join(", ")))} }</p>
            if !routes.is_empty() { <ul class="ends routes" aria-label="Routes in">{for routes.iter().map(route)}</ul> }
            <p class="end main" aria-hidden="true"><code>{name}</code></p>
            <ul class="forks">
                {group("Tools", tools, *enforcement)}
                {group("Outside hosts", hosts, *enforcement)}
                if tools.is_empty() && hosts.is_empty() { <li class="help">{"It declares no tool and no outside host."}</li> }
                {group("Not declared, but allowed by a policy", undeclared, *enforcement)}
                {group("The platform", platform, *enforcement)}
            </ul>
        </div>
    }
}
