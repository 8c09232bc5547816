//! Order, profiling and failure.

use crate::*;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

fn status(event: u64) -> i32 {
    number("clGetEventInfo", &[event], CL_EVENT_COMMAND_EXECUTION_STATUS) as i32
}

#[test]
fn a_command_waits_for_another_queue_and_is_timed() {
    static CALLED_WITH: AtomicI32 = AtomicI32::new(CL_QUEUED);
    extern "C" fn note(_: u64, status: i32, _: u64) {
        CALLED_WITH.store(status, SeqCst)
    }
    let (setup, mut launched, mut copied) = (Setup::new(), 0u64, 0u64);
    let (other, gate) = (
        make!(clCreateCommandQueueWithProperties(setup.context, setup.device, 0)),
        make!(clCreateUserEvent(setup.context)),
    );
    let [first, second] = [(); 2].map(|()| setup.buffer(&[0; 4]));
    call!(clEnqueueTask(setup.queue, setup.kernel(c"count", &[first]), 1, &gate, &mut launched));
    call!(clEnqueueCopyBuffer(other, first, second, 0, 0, 4, 1, &launched, &mut copied));
    call!(clSetEventCallback(copied, CL_COMPLETE, note as *const (), 0));
    let profile = |event: u64| code!(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 0, 0, 0));
    assert_eq!(
        [status(launched), status(copied), profile(launched)],
        [CL_SUBMITTED, CL_SUBMITTED, CL_PROFILING_INFO_NOT_AVAILABLE]
    );

    call!(clSetUserEventStatus(gate, CL_COMPLETE));
    call!(clFinish(other));
    assert_eq!((setup.contents(second), CALLED_WITH.load(SeqCst)), (vec![40, 0, 0, 0], CL_COMPLETE));
    let times = (CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE)
        .map(|name| number("clGetEventProfilingInfo", &[launched], name));
    assert!(times.clone().is_sorted() && times.clone().min() < times.max());
    assert_eq!(profile(copied), CL_PROFILING_INFO_NOT_AVAILABLE);
    assert_eq!(code!(clSetUserEventStatus(gate, CL_COMPLETE)), CL_INVALID_OPERATION);
    assert_eq!(code!(clSetUserEventStatus(copied, CL_COMPLETE)), CL_INVALID_EVENT);
    assert_eq!(code!(clEnqueueMarkerWithWaitList(other, 1, 0, 0)), CL_INVALID_EVENT_WAIT_LIST);
}

#[test]
fn a_failed_event_stops_the_commands_that_wait_for_it() {
    let (setup, mut event) = (Setup::new(), 0u64);
    let (buffer, gate) = (setup.buffer(b"same"), make!(clCreateUserEvent(setup.context)));
    call!(clEnqueueTask(setup.queue, setup.kernel(c"count", &[buffer]), 1, &gate, &mut event));
    call!(clSetUserEventStatus(gate, -1));
    assert_eq!(code!(clWaitForEvents(1, &event)), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert!(status(event) < 0 && setup.contents(buffer) == b"same");
}
