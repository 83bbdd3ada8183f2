"""Names the gesture in front of a webcam. Press q to stop.

pip install opencv-python
mmm examples/gestures.mmm folder=photos output=hands.npz
python examples/webcam.py hands.npz [CAMERA_NUMBER or VIDEO]
"""

import sys

import cv2

import mmmlang as mmm


def main(model_file, source="0"):
    follow = mmm.steady(mmm.load(model_file))
    camera = cv2.VideoCapture(int(source) if source.isdigit() else source)
    if not camera.isOpened():
        sys.exit(f"cannot open the camera or video {source}")
    while cv2.waitKey(1) != ord("q"):
        has_frame, frame = camera.read()
        if not has_frame:
            break
        label = follow(mmm.images(frame, bgr=True))
        text = "no hand" if label is None else str(label)
        cv2.putText(frame, text, (20, 50), cv2.FONT_HERSHEY_SIMPLEX, 1.5, (0, 255, 0), 3)
        cv2.imshow("mmmlang", frame)
    camera.release()


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
