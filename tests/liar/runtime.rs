//! The OpenXR half.

use std::ffi::c_char;
use std::sync::Mutex;

use openxr::sys::{self, Result as Code, pfn};

use crate::{depth, export, lies, note_call, real, remember_real, text, thread_name};

struct State {
    /// The session, once it has begun.
    session: Option<sys::Session>,
    reported_worn: Option<bool>,
    reported_play_area: Option<[f32; 2]>,
    action_spaces: Vec<sys::Space>,
    /// The last frame's display time by the real clock, and by the made-up display's.
    real_time: Option<sys::Time>,
    made_up_nanos: i64,
    full_width: u32,
    /// The share of the pixels that the last frame drew.
    drawn_share: f32,
}

static STATE: Mutex<State> = Mutex::new(State {
    session: None,
    reported_worn: None,
    reported_play_area: None,
    action_spaces: Vec::new(),
    real_time: None,
    made_up_nanos: 1,
    full_width: 1,
    drawn_share: 1.0,
});

fn state() -> std::sync::MutexGuard<'static, State> {
    STATE.lock().unwrap()
}

/// The GPU's seconds for the last frame, if there is a made-up display.
pub fn made_up_gpu_seconds() -> Option<f32> {
    lies()
        .display
        .map(|display| display.gpu_load * state().drawn_share / display.hertz)
}

fn real_time(given: sys::Time) -> sys::Time {
    state().real_time.unwrap_or(given)
}

fn fails(call: &str) -> bool {
    let fails = lies().failing_call.as_deref() == Some(call);
    if fails {
        note_call(&format!("{call} failed"));
    }
    fails
}

unsafe extern "system" fn list_extensions(
    layer: *const c_char,
    room: u32,
    count: &mut u32,
    list: *mut sys::ExtensionProperties,
) -> Code {
    let code = real::<pfn::EnumerateInstanceExtensionProperties>(
        "xrEnumerateInstanceExtensionProperties",
    )(layer, room, count, list);
    for name in lies().extensions {
        if *count < room {
            let added = &mut *list.add(*count as usize);
            added.extension_version = 1;
            for (place, byte) in added.extension_name.iter_mut().zip(name.bytes().chain([0])) {
                *place = byte as c_char;
            }
        }
        *count += 1;
    }
    code
}

unsafe extern "system" fn create_instance(
    info: &sys::InstanceCreateInfo,
    instance: &mut sys::Instance,
) -> Code {
    let made_up = lies().extensions;
    let names = std::slice::from_raw_parts(
        info.enabled_extension_names,
        info.enabled_extension_count as usize,
    );
    let names = Vec::from_iter(
        names
            .iter()
            .copied()
            .filter(|&name| !made_up.iter().any(|it| it == text(name))),
    );
    let info = sys::InstanceCreateInfo {
        enabled_extension_count: names.len() as u32,
        enabled_extension_names: names.as_ptr(),
        ..*info
    };
    real::<pfn::CreateInstance>("xrCreateInstance")(&info, instance)
}

unsafe extern "system" fn create_session(
    instance: sys::Instance,
    info: &sys::SessionCreateInfo,
    session: *mut sys::Session,
) -> Code {
    note_call(&format!("xrCreateSession on the thread {}", thread_name()));
    depth::set_device(&*info.next.cast());
    real::<pfn::CreateSession>("xrCreateSession")(instance, info, session)
}

unsafe extern "system" fn begin_session(
    session: sys::Session,
    info: *const sys::SessionBeginInfo,
) -> Code {
    state().session = Some(session);
    real::<pfn::BeginSession>("xrBeginSession")(session, info)
}

unsafe extern "system" fn poll_event(
    instance: sys::Instance,
    event: *mut sys::EventDataBuffer,
) -> Code {
    let session = state().session;
    if let (Some(session), Some(is_worn)) = (session, lies().is_worn)
        && state().reported_worn.replace(is_worn) != Some(is_worn)
    {
        event.cast::<sys::EventDataUserPresenceChangedEXT>().write(
            sys::EventDataUserPresenceChangedEXT {
                ty: sys::EventDataUserPresenceChangedEXT::TYPE,
                next: std::ptr::null(),
                session,
                is_user_present: is_worn.into(),
            },
        );
        return Code::SUCCESS;
    }
    if let (Some(session), Some(size)) = (session, lies().play_area)
        && state().reported_play_area.replace(size) != Some(size)
    {
        event
            .cast::<sys::EventDataReferenceSpaceChangePending>()
            .write(sys::EventDataReferenceSpaceChangePending {
                ty: sys::EventDataReferenceSpaceChangePending::TYPE,
                next: std::ptr::null(),
                session,
                reference_space_type: sys::ReferenceSpaceType::STAGE,
                change_time: sys::Time::from_nanos(1),
                pose_valid: false.into(),
                pose_in_previous_space: sys::Posef::IDENTITY,
            });
        return Code::SUCCESS;
    }
    real::<pfn::PollEvent>("xrPollEvent")(instance, event)
}

unsafe extern "system" fn create_reference_space(
    session: sys::Session,
    info: &sys::ReferenceSpaceCreateInfo,
    space: *mut sys::Space,
) -> Code {
    let mut info = *info;
    if info.reference_space_type == sys::ReferenceSpaceType::STAGE {
        let origin = &mut info.pose_in_reference_space.position;
        [origin.x, origin.z] = lies().stage_offset;
    }
    real::<pfn::CreateReferenceSpace>("xrCreateReferenceSpace")(session, &info, space)
}

unsafe extern "system" fn bounds_rect(
    session: sys::Session,
    kind: sys::ReferenceSpaceType,
    bounds: &mut sys::Extent2Df,
) -> Code {
    let code = real::<pfn::GetReferenceSpaceBoundsRect>("xrGetReferenceSpaceBoundsRect")(
        session, kind, bounds,
    );
    match lies().play_area {
        Some([width, height]) if kind == sys::ReferenceSpaceType::STAGE => {
            *bounds = sys::Extent2Df { width, height };
            if width > 0.0 {
                Code::SUCCESS
            } else {
                Code::SPACE_BOUNDS_UNAVAILABLE
            }
        }
        _ => code,
    }
}

unsafe fn path_text(instance: sys::Instance, path: sys::Path) -> String {
    let mut bytes = [0; sys::MAX_PATH_LENGTH];
    real::<pfn::PathToString>("xrPathToString")(
        instance,
        path,
        bytes.len() as u32,
        &mut 0,
        bytes.as_mut_ptr(),
    );
    text(bytes.as_ptr()).to_owned()
}

unsafe extern "system" fn suggest_bindings(
    instance: sys::Instance,
    info: &sys::InteractionProfileSuggestedBinding,
) -> Code {
    let profile = path_text(instance, info.interaction_profile);
    if !profile.ends_with("generic_controller") {
        return real::<pfn::SuggestInteractionProfileBindings>(
            "xrSuggestInteractionProfileBindings",
        )(instance, info);
    }
    for binding in std::slice::from_raw_parts(
        info.suggested_bindings,
        info.count_suggested_bindings as usize,
    ) {
        note_call(&format!(
            "{profile} {}",
            path_text(instance, binding.binding)
        ));
    }
    Code::SUCCESS
}

unsafe extern "system" fn create_action_space(
    session: sys::Session,
    info: *const sys::ActionSpaceCreateInfo,
    space: &mut sys::Space,
) -> Code {
    let code = real::<pfn::CreateActionSpace>("xrCreateActionSpace")(session, info, space);
    state().action_spaces.push(*space);
    code
}

unsafe extern "system" fn locate_space(
    space: sys::Space,
    base: sys::Space,
    time: sys::Time,
    location: &mut sys::SpaceLocation,
) -> Code {
    let code = real::<pfn::LocateSpace>("xrLocateSpace")(space, base, real_time(time), location);
    if lies().controllers_have_no_pose && state().action_spaces.contains(&space) {
        location.location_flags = sys::SpaceLocationFlags::EMPTY;
    }
    code
}

unsafe extern "system" fn locate_views(
    session: sys::Session,
    info: &sys::ViewLocateInfo,
    flags: *mut sys::ViewState,
    room: u32,
    count: *mut u32,
    views: *mut sys::View,
) -> Code {
    let info = sys::ViewLocateInfo {
        display_time: real_time(info.display_time),
        ..*info
    };
    real::<pfn::LocateViews>("xrLocateViews")(session, &info, flags, room, count, views)
}

unsafe extern "system" fn locate_joints(
    tracker: sys::HandTrackerEXT,
    info: &sys::HandJointsLocateInfoEXT,
    joints: *mut sys::HandJointLocationsEXT,
) -> Code {
    if fails("xrLocateHandJointsEXT") {
        return Code::ERROR_RUNTIME_FAILURE;
    }
    let info = sys::HandJointsLocateInfoEXT {
        time: real_time(info.time),
        ..*info
    };
    real::<pfn::LocateHandJointsEXT>("xrLocateHandJointsEXT")(tracker, &info, joints)
}

unsafe extern "system" fn apply_haptics(
    session: sys::Session,
    info: *const sys::HapticActionInfo,
    pulse: *const sys::HapticBaseHeader,
) -> Code {
    if fails("xrApplyHapticFeedback") {
        return Code::ERROR_RUNTIME_FAILURE;
    }
    real::<pfn::ApplyHapticFeedback>("xrApplyHapticFeedback")(session, info, pulse)
}

unsafe extern "system" fn create_swapchain(
    session: sys::Session,
    info: &sys::SwapchainCreateInfo,
    swapchain: &mut sys::Swapchain,
) -> Code {
    let is_depth = info
        .usage_flags
        .contains(sys::SwapchainUsageFlags::DEPTH_STENCIL_ATTACHMENT);
    if fails("xrCreateSwapchain") || is_depth && lies().refuses_depth_images {
        return Code::ERROR_RUNTIME_FAILURE;
    }
    let is_sampled = info.usage_flags.contains(sys::SwapchainUsageFlags::SAMPLED);
    note_call(&format!("xrCreateSwapchain sampled: {is_sampled}"));
    state().full_width = info.width;
    let info = sys::SwapchainCreateInfo {
        usage_flags: info.usage_flags | sys::SwapchainUsageFlags::TRANSFER_SRC,
        ..*info
    };
    let code = real::<pfn::CreateSwapchain>("xrCreateSwapchain")(session, &info, swapchain);
    if is_depth && lies().captures_depth {
        depth::watch(*swapchain, &info);
    }
    code
}

unsafe extern "system" fn acquire_image(
    swapchain: sys::Swapchain,
    info: *const sys::SwapchainImageAcquireInfo,
    index: &mut u32,
) -> Code {
    let code =
        real::<pfn::AcquireSwapchainImage>("xrAcquireSwapchainImage")(swapchain, info, index);
    depth::note_acquired(swapchain, *index);
    code
}

unsafe extern "system" fn release_image(
    swapchain: sys::Swapchain,
    info: *const sys::SwapchainImageReleaseInfo,
) -> Code {
    depth::read_back(swapchain);
    real::<pfn::ReleaseSwapchainImage>("xrReleaseSwapchainImage")(swapchain, info)
}

unsafe extern "system" fn refresh_rate(session: sys::Session, hertz: &mut f32) -> Code {
    let code = real::<pfn::GetDisplayRefreshRateFB>("xrGetDisplayRefreshRateFB")(session, hertz);
    *hertz = lies().display.map_or(*hertz, |display| display.hertz);
    code
}

unsafe extern "system" fn wait_frame(
    session: sys::Session,
    info: *const sys::FrameWaitInfo,
    frame: &mut sys::FrameState,
) -> Code {
    let code = real::<pfn::WaitFrame>("xrWaitFrame")(session, info, frame);
    if let Some(display) = lies().display {
        let mut state = state();
        let predicted = 1 + i64::from(display.holds_half_rate);
        let load = display.gpu_load * state.drawn_share + display.compositor_load;
        let period = (1e9 / display.hertz) as i64;
        state.real_time = Some(frame.predicted_display_time);
        state.made_up_nanos += period * predicted.max(load.ceil() as i64);
        frame.predicted_display_time = sys::Time::from_nanos(state.made_up_nanos);
        frame.predicted_display_period = sys::Duration::from_nanos(period * predicted);
    }
    code
}

unsafe extern "system" fn end_frame(session: sys::Session, info: &sys::FrameEndInfo) -> Code {
    if info.layer_count > 0 {
        if fails("xrEndFrame") {
            return Code::ERROR_RUNTIME_FAILURE;
        }
        let layer = &*(*info.layers).cast::<sys::CompositionLayerProjection>();
        let views = std::slice::from_raw_parts(layer.views, layer.view_count as usize);
        if lies().refuses_depth_layer && !views[0].next.is_null() {
            return Code::ERROR_LAYER_INVALID;
        }
        let scale = views[0].sub_image.image_rect.extent.width as f32 / state().full_width as f32;
        state().drawn_share = scale * scale;
        note_call(&format!("xrEndFrame at a scale of {scale:.2}"));
        depth::write(views);
    }
    let info = sys::FrameEndInfo {
        display_time: real_time(info.display_time),
        ..*info
    };
    real::<pfn::EndFrame>("xrEndFrame")(session, &info)
}

extern "system" fn set_colour_space(_: sys::Session, space: sys::ColorSpaceFB) -> Code {
    note_call(&format!("xrSetColorSpaceFB {space:?}"));
    Code::SUCCESS
}

/// On 64-bit systems the caller clears up the arguments, so this can stand for any function.
extern "system" fn refuse() -> Code {
    Code::ERROR_FUNCTION_UNSUPPORTED
}

unsafe extern "system" fn look_up(
    instance: sys::Instance,
    c_name: *const c_char,
    function: *mut Option<pfn::VoidFunction>,
) -> Code {
    let code =
        real::<pfn::GetInstanceProcAddr>("xrGetInstanceProcAddr")(instance, c_name, function);
    let name = text(c_name);
    if let Some(found) = *function {
        remember_real(name, found as usize);
    }
    let ours = match name {
        "xrSetColorSpaceFB" => set_colour_space as *const (),
        "xrEnumerateColorSpacesFB" => refuse as _,
        _ if code != Code::SUCCESS => return code,
        "xrEnumerateInstanceExtensionProperties" => list_extensions as _,
        "xrCreateInstance" => create_instance as _,
        "xrCreateSession" => create_session as _,
        "xrBeginSession" => begin_session as _,
        "xrPollEvent" => poll_event as _,
        "xrSuggestInteractionProfileBindings" => suggest_bindings as _,
        "xrCreateActionSpace" => create_action_space as _,
        "xrCreateReferenceSpace" => create_reference_space as _,
        "xrGetReferenceSpaceBoundsRect" => bounds_rect as _,
        "xrLocateSpace" => locate_space as _,
        "xrLocateViews" => locate_views as _,
        "xrLocateHandJointsEXT" => locate_joints as _,
        "xrApplyHapticFeedback" => apply_haptics as _,
        "xrCreateSwapchain" => create_swapchain as _,
        "xrAcquireSwapchainImage" => acquire_image as _,
        "xrReleaseSwapchainImage" => release_image as _,
        "xrGetDisplayRefreshRateFB" => refresh_rate as _,
        "xrWaitFrame" => wait_frame as _,
        "xrEndFrame" => end_frame as _,
        _ => return code,
    };
    function.cast::<*const ()>().write(ours);
    Code::SUCCESS
}

#[unsafe(export_name = "xrNegotiateLoaderRuntimeInterface")]
unsafe extern "system" fn negotiate(
    offer: *const sys::NegotiateLoaderInfo,
    answer: &mut sys::NegotiateRuntimeRequest,
) -> Code {
    let negotiate: pfn::NegotiateLoaderRuntimeInterface =
        export(&lies().runtime, "xrNegotiateLoaderRuntimeInterface");
    let code = negotiate(offer, answer);
    let real_look_up = answer.get_instance_proc_addr.replace(look_up).unwrap();
    remember_real("xrGetInstanceProcAddr", real_look_up as usize);
    code
}
